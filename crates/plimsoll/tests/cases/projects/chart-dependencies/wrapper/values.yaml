cache: {cpu: 300m}
