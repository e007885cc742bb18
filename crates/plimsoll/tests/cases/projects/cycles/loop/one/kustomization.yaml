resources: [../two]
