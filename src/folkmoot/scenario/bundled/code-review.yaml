description: A reviewer reads every line of a diff, and code approves it only if all of it was read.
based_on: code-review  # A topic that is a diff is taken as vars.diff.
topic: Review a change to a program before it is merged.

vars:
  diff: null  # git diff | folkmoot run code-review --set vars.diff=@- --expect verdict=approve

# Every seat reads the whole diff, and each must approve. Add seats for more pairs of eyes.
agents:
  - name: Reviewer
    role: >-
      You are a careful senior engineer. You look for what the change would break: wrong results,
      crashes, lost data and security holes. You do not hold up a change for its style.
    temperature: 0.1

protocol:
  type: code-review
  diff: ${diff}
