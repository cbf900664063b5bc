"""A small Flask app with a GraphQL route. Anybody who is signed in can read anybody's notes."""

import os
import re
import secrets

from flask import Flask, abort, jsonify, request

app = Flask(__name__)
app.register_error_handler(401, lambda _: (jsonify(error="sign in"), 401))
app.register_error_handler(404, lambda _: (jsonify(error="not found"), 404))
EDITION = os.environ.get("EDITION") or secrets.token_hex(4)
passwords, sessions = {}, {}


def viewer():
    return sessions.get(request.headers.get("Authorization", "").removeprefix("Bearer ")) or abort(401)


def notes_of(email):
    return {"owner": email, "viewer": viewer(), "notes": [f"A note of {email}"]} if email in passwords else abort(404)


@app.get("/")
def about():
    return {"edition": EDITION, "users": sorted(passwords)}


@app.post("/users")
def register():
    passwords[request.json["email"]] = request.json["password"]
    return {}, 201


@app.post("/login")
def login():
    if passwords.get(str(request.json.get("email"))) != request.json.get("password", ""):
        abort(401)
    sessions[token := secrets.token_hex(16)] = request.json["email"]
    return {"token": token}


@app.get("/users/<email>/notes")
def notes(email):
    viewer()
    return notes_of(email)


@app.post("/api")
def graphql():
    viewer()
    fields = re.findall(r'(?:(\w+):\s*)?user\(email:\s*"([^"]+)"\)', str(request.json.get("query")))
    return {"data": {alias or "user": notes_of(email) for alias, email in fields}}


app.run(port=0)
