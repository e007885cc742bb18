provider "google" {
  project      = "demo-project"
  access_token = "invented"
  # Any other domain makes the provider ask Google who the user is.
  universe_domain = "example.test"
}
