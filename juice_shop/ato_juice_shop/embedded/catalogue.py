"""The tables of a new shop and their rows. Every person and product here is made up."""

import hashlib
from collections.abc import Iterator
from typing import Any

_KEY = "id INTEGER PRIMARY KEY AUTOINCREMENT"
_TIMES = "createdAt DATETIME NOT NULL, updatedAt DATETIME NOT NULL"

# Column names and order follow Juice Shop's, because a UNION payload depends on both.
SCHEMA = f"""
CREATE TABLE Users ({_KEY}, username TEXT DEFAULT '', email TEXT UNIQUE, password TEXT, role TEXT DEFAULT 'customer',
  deluxeToken TEXT DEFAULT '', lastLoginIp TEXT DEFAULT '0.0.0.0', profileImage TEXT, totpSecret TEXT DEFAULT '',
  isActive INTEGER DEFAULT 1, {_TIMES}, deletedAt DATETIME);
CREATE TABLE Products ({_KEY}, name TEXT, description TEXT, price DECIMAL, deluxePrice DECIMAL, image TEXT,
  {_TIMES}, deletedAt DATETIME);
CREATE TABLE Baskets ({_KEY}, coupon TEXT, UserId INTEGER REFERENCES Users, {_TIMES});
CREATE TABLE BasketItems (ProductId INTEGER REFERENCES Products, BasketId INTEGER REFERENCES Baskets, {_KEY},
  quantity INTEGER, {_TIMES}, UNIQUE (ProductId, BasketId));
CREATE TABLE Cards (UserId INTEGER REFERENCES Users, {_KEY}, fullName TEXT, cardNum INTEGER, expMonth INTEGER,
  expYear INTEGER, {_TIMES});
CREATE TABLE Addresses (UserId INTEGER REFERENCES Users, {_KEY}, fullName TEXT, mobileNum INTEGER, zipCode TEXT,
  streetAddress TEXT, city TEXT, state TEXT, country TEXT, {_TIMES});
CREATE TABLE Challenges ({_KEY}, key TEXT, name TEXT, category TEXT, tags TEXT DEFAULT 'Lab', description TEXT,
  difficulty INTEGER DEFAULT 2, mitigationUrl TEXT DEFAULT '', solved INTEGER DEFAULT 0, disabledEnv TEXT,
  tutorialOrder INTEGER, codingChallengeStatus INTEGER DEFAULT 0, hasCodingChallenge INTEGER DEFAULT 0, {_TIMES});
"""

_USERS = (
    ("admin", "admin", "crates-and-ladders"),
    ("ledger", "accounting", "carry-the-one-77"),
    ("picker", "customer", "windfall2"),
    ("presser", "customer", "pulp-friction"),
    ("bottler", "deluxe", "cork&cap"),
    ("taster", "customer", "second-sip"),
    ("courier", "customer", "uphill-both-ways"),
    ("beekeeper", "customer", "smoke-first"),
    ("grafter", "customer", "rootstock-m9"),
)
_PRODUCTS = (
    ("Cloudy Apple Press", "Unfiltered, from the last trees of the season.", 2.4),
    ("Blood Orange Cooler", "Sharp, red and best on ice.", 3.1),
    ("Pear and Ginger Fizz", "Gentle at first, then warm.", 2.8),
    ("Banana Oat Shake", "Thick enough to count as breakfast.", 3.5),
    ("Quince Cordial", "One part to five of water.", 5.9),
    ("Sour Cherry Shot", "A select harvest in a very small bottle.", 1.7),
    ("Rhubarb Lemonade", "Pink without any help.", 2.6),
    ("Beet and Carrot Blend", "It stains; wear something dark.", 2.9),
    ("Gooseberry Juice", "For people who find limes too mild.", 3.3),
    ("Wooden Crate", "Holds twelve bottles or one cat.", 8.5),
)
_RETIRED_PRODUCT = ("Turnip Tonic", "Withdrawn by popular demand.", 0.9)
_BASKET_ITEMS = ((1, 1, 2), (3, 1, 1), (5, 2, 1), (2, 3, 4), (9, 4, 2), (10, 5, 1))
FIRST_ORDER = {
    "orderId": "7c1e-40d2a9b3f6e85c01",
    "email": "p*ck*r@*rch*rd.t*st",
    "totalPrice": 11.8,
    "bonus": 1,
    "products": [{"quantity": 2, "name": "Quince Cordial", "price": 5.9, "total": 11.8, "bonus": 1}],
    "eta": "2",
    "delivered": False,
    "_id": "orchard0000000001",
}
_CHALLENGES = (
    ("loginAdminChallenge", "Head of the stall", "Injection", "Get a session of the first account."),
    ("unionSqlInjectionChallenge", "Roll call", "Injection", "Make the catalogue list every account."),
    ("basketAccessChallenge", "Over the shoulder", "Broken Access Control", "Look into a basket that is not yours."),
    ("registerAdminChallenge", "Self-promotion", "Improper Input Validation", "Sign up with more rights than usual."),
    ("passwordHashLeakChallenge", "Too much about me", "Sensitive Data Exposure", "Have your own hash read to you."),
    ("errorHandlingChallenge", "Spilled", "Security Misconfiguration", "Make the shop show an error page."),
)


def password_hash(password: str) -> str:
    return hashlib.md5(password.encode(errors="replace"), usedforsecurity=False).hexdigest()


def profile_image(role: str) -> str:
    return "/assets/staff.svg" if role == "admin" else "/assets/guest.svg"


def rows(now: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, role, password in _USERS:
        account = {"email": f"{name}@orchard.test", "password": password_hash(password), "role": role}
        yield "Users", account | {"profileImage": profile_image(role)}
    for product in (*_PRODUCTS, _RETIRED_PRODUCT):
        name, description, price = product
        text = {"name": name, "description": description, "image": name.lower().replace(" ", "-") + ".png"}
        prices = {"price": price, "deluxePrice": round(price - 0.25, 2)}
        yield "Products", text | prices | {"deletedAt": now if product is _RETIRED_PRODUCT else None}
    for user in range(1, 6):
        yield "Baskets", {"UserId": user}
    for product_id, basket, quantity in _BASKET_ITEMS:
        yield "BasketItems", {"ProductId": product_id, "BasketId": basket, "quantity": quantity}
    for user in (4, 1, 3):
        owner = {"UserId": user, "fullName": f"The {_USERS[user - 1][0]}"}
        yield "Cards", owner | {"cardNum": 4000_0000_0000_1110 + user, "expMonth": user, "expYear": 2090}
        place = {"streetAddress": f"{user} Cider Lane", "city": "Pipton", "state": "Vale", "country": "Nowhere"}
        yield "Addresses", owner | place | {"mobileNum": 5550100 + user, "zipCode": f"0000{user}"}
    for order, (key, name, category, description) in enumerate(_CHALLENGES, 1):
        text = {"key": key, "name": name, "category": category, "description": description}
        yield "Challenges", text | {"tutorialOrder": order}
