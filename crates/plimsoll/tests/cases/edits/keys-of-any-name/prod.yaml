containers:
  app:
    image: app:1
