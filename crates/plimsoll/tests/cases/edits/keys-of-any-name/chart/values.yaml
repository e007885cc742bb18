proxy:
  cores: 50m
