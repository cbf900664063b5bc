name: notes
version: "1"
start:
  command: {run: ["{python}", app.py], folder: app, environment: {EDITION: first}}
seed:
  - {method: POST, path: /users, json: {email: "${A.email}", password: "${A.password}"}}
  - {method: POST, path: /users, json: {email: "${B.email}", password: "${B.password}"}}
fingerprint:
  steps: [{path: /, save: {about: response.json}}]
profile:
  routing: {merge_slashes: true}
  json_ending: "\n"
  reason_phrases: upper
