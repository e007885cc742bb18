# The pods of a source that is out of reach take room too. Where no node can be added, they could change the verdict.
ask fit --offline | holds '[.environments[] | [.name, .fits]] == [["fixed", null], ["grows", true]] and .complete == false'
