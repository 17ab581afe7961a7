schema: spec-driven

context: |
  Lanternfall is a co-operative Unity game for up to four players, with a host that is the server.
  Write requirements as what a player sees, and give every networked feature a scenario for a late joiner.
