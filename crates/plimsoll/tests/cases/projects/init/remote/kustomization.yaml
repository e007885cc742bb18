resources: ["https://git.invalid/acme/base"]
