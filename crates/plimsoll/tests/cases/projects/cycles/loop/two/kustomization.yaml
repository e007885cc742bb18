resources: [../one]
