# Each case starts with the consumers "older" and "younger". Then both change at once, and
# the younger names a Secret that has yet to be fetched.
- name: the older takes the younger's username
  older: {username: bob}
  younger: {username: carol, credentials: [blue, late]}
  want: ["older bob []"]
- name: the older takes the younger's key
  older: {username: alice, credentials: [blue]}
  younger: {username: bob, credentials: [blue, late]}
  want: ["older alice [blue]", "younger bob []"]
- name: the younger keeps what nobody takes
  older: {username: anne}
  younger: {username: carol, credentials: [late]}
  want: ["older anne []", "younger bob [blue]"]
