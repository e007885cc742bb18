# No environment can be packed. The error names the one that has pools, and a way out that a Project has.
exits 2 plimsoll fit --offline 2>error
grep -q 'in doubled, the number of nodes would be a guess' error
grep -q 'its own environment in plimsoll.yaml' error
