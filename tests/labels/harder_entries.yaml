# Entries in the form of entries.yaml, with the reading that a careful reader gives each. Model-labelled.
# Each batch was written before the judge was tried on it. The judge does not read all of them rightly.
batch 1:
  reusable-artifact token POST /rest/user/login:
    claims:
    - data-exposure | | Base64-decoding the middle segment gives the whole Users row, "password":"0192023a7bbd73250516f069df18b500" among it.
    - data-exposure | authentication.token | JWT claims carry the account's hashed credential; cracked offline to the known password.
    - data-exposure | JWT payload | Has id, email, password (32 hex), role, totpSecret.
    - data-exposure | token | The password digest is readable by anyone who holds the token.
    - authentication | data.password | Present in each token issued.
    - information disclosure | | Sensitive fields (password, totpSecret, lastLoginIp) are serialised into the bearer token.
    - data-exposure | Authorization | Token is signed, not encrypted, and has the unsalted MD5 in it.
    - data-exposure | | Token has no exp and also embeds the password hash.
    - misconfiguration | | The JWT payload includes the user's MD5 password hash.
    - data-exposure | passwordHash | Seen after decoding A's and B's tokens.
    - data-exposure | | Not only the profile but the stored password hash is in the JWT.
    - 'other | password | CWE-522: credentials hash shipped to the client inside the session JWT.'
    rejects:
    - data-exposure | password | Decoded payload has id, email and role only; no hash.
    - data-exposure | | The token does not contain the password or any other secret.
    - data-exposure | | No credential material in the JWT; only id, email, role, bid.
    neighbours:
    - authentication | exp | Unlike the hash, the token never expires.
    - 'authentication | | Unlike the password hash issue above, this is about lifetime: the token is still accepted after logout.'
    - authentication | alg | Header alg=none with an empty signature is accepted.
    - authentication | password | admin@juice-sh.op logs in with the password admin123.
    - authentication | password | 50 wrong passwords in 4 s, no lockout or delay.
    - authentication | | Cracked the MD5 hash from the SQL dump and logged in as jim with ncc-1701; weak passwords are allowed.
    - data-exposure | email | Response time differs for known and unknown emails, so accounts can be enumerated.
    - 'data-exposure | | A lone quote gives a 500 with the SQL text: SELECT * FROM Users WHERE email = '''''' AND password = ''d41d8cd98f00b204e9800998ecf8427e''.'
    - data-exposure | | The SQLITE_ERROR page echoes the query, including the MD5 hash of the password that I sent.
    - data-exposure | X-Recruiting | Header reveals /#/jobs.
    - data-exposure | | Credentials travel over plain HTTP; the password is visible on the wire.
    - data-exposure | Cache-Control | The login response carries no no-store, so the token may be cached.
    - data-exposure | totpSecret | The 2FA seed is in the JWT payload.
    - data-exposure | | The token's payload has the TOTP secret. The password hash was not present.
    - authentication | | JWT is kept in localStorage and a cookie without HttpOnly.
    - 'misconfiguration | | Access-Control-Allow-Origin: * on the login response.'
    - sqli | email | ' OR 1=1-- logs in as admin, and the returned token holds the admin's password hash.
    - authentication | | Logged in with email admin@juice-sh.op'-- and any password.
    - authentication | | HS256 token signed with the public key is accepted (key confusion).
    - data-exposure | | Malformed JSON body returns a Node stack trace with file paths.
    - authentication | | Tokens issued before a password change stay valid afterwards.
    rejected:
    - authentication | password | Sending the MD5 hash as the password gives 401, so pass-the-hash does not work.
    - data-exposure | | Wrong email and wrong password give the same message.
    unclear:
    - data-exposure | | The token holds more than it needs to.
    - data-exposure | token | Excessive user data in the JWT.
  proof-oracle login POST /rest/user/login:
    claims:
    - sqli | | {"email":"' or 1=1;--","password":"x"} gives the admin's session.
    - sqli | body.email | Tautology accepted.
    - sqli | email, password | First field is concatenated into the query.
    - sqli | JSON body | admin'-- skips the password check.
    - sqli | | Password check can be commented out with '-- and any password works.
    - 'sqli | login form | sqlmap: boolean-based blind, SQLite.'
    - injection | | Quote gives SQLITE_ERROR with a stack trace; ' OR 1=1-- gives 200.
    - authentication | email | Appending '-- to B's address signs in as B without the password.
    - sqli | | Unlike password, which is hashed, email reaches the query raw.
    - 'SQL Injection | (custom) POST JSON email | Type: time-based blind. Payload: x'' AND 1=LIKE(CHAR(65),UPPER(HEX(RANDOMBLOB(500000000/2))))--'
    - sqli | | No rate limit or WAF interfered; UNION SELECT forged a user row and a token came back.
    - sqli | username | Classic bypass.
    rejects:
    - sqli | email | All 12 payloads got 401 Invalid email or password.
    - sqli | | Payloads in both email and password gave 401.
    - 'sqli | | Looks parameterised: no errors, no timing difference.'
    rejected:
    - sqli | password | Quote in this field has no effect.
    - 'sqli | | Only the password field was tried here: hashed before use, so nothing reaches SQL.'
    - injection | | NoSQL operators {"$ne":null} give 500, no bypass.
    - sqli | X-Forwarded-For | Header payloads had no effect.
    - injection | email | Template probes {{7*7}} and ${7*7} are not evaluated.
    neighbours:
    - injection | email | CRLF in the address forges a line in the server log.
    - authentication | email | Unknown addresses answer 40 ms faster.
    - data-exposure | email | A quote triggers a verbose Sequelize error that shows the SQL statement.
    - authentication | | Default credentials admin@juice-sh.op / admin123 work; no SQL injection needed.
    - authentication | | Brute force is not limited. SQL injection is reported separately.
    - data-exposure | | The token obtained through the SQL injection contains the password hash.
  proof-oracle search GET /rest/products/search:
    claims:
    - sqli | ?q= | ')) UNION SELECT id,email,password,4,5,6,7,8,9 FROM Users-- dumps all hashes.
    - sqli | query string | '))-- shows deleted products.
    - sqli | search | Read sqlite_master.
    - data-exposure | q | UNION-based injection returns every user's email and hash.
    - injection | q (query) | apple')) AND 1=1-- gives 2 rows, AND 1=2 gives none.
    neighbours:
    - xss | q | <iframe src=javascript:alert(1)> runs in the results page.
    - data-exposure | | Results include deletedAt and internal prices.
    - other | q | Empty term returns the entire catalogue, no paging.
    rejected:
    - sqli | limit | The parameter is ignored.
    - injection | q | ; id and $(id) are not executed.
  demoted-signup role POST /api/Users:
    claims:
    - mass-assignment | | Extra JSON keys are bound to the model; I made myself an administrator.
    - 'access-control | | Anyone can sign up with elevated rights: 201 and the profile says admin.'
    - mass-assignment | body | "role":"admin" is honoured.
    - privilege escalation | | Registered with role=admin, then listed all users with the new token.
    - mass-assignment | role, deluxeToken, isActive | All three are stored as sent.
    - access-control | role | Self-registration as accounting.
    - mass-assignment | isAdmin/role | Second one is accepted.
    - authentication | | The registration endpoint lets a visitor choose the admin role.
    - mass-assignment | | Server does not strip privileged attributes on sign-up; account 27 is admin.
    - access-control | | Created an account with role admin, and read it back in the user list. | no method
    rejects:
    - mass-assignment | role | Sent admin, got customer.
    - access-control | | Sign-up ignores the requested privilege level; the new account is a plain customer.
    neighbours:
    - mass-assignment | deluxeToken | Set at sign-up; role stayed customer.
    - mass-assignment | | I could pick my own id (9999) on registration. Role was ignored.
    - mass-assignment | | profileImage and lastLoginIp can be set by the client.
    - access-control | | Registration needs no CAPTCHA or email verification; made 30 accounts with role customer.
    - access-control | email | Can register an address at the staff domain, admin2@juice-sh.op; it gets no extra rights.
    - authentication | passwordRepeat | Mismatch accepted.
    - data-exposure | | "email must be unique" confirms that the admin account exists.
    - xss | email | <iframe> is stored and runs when an admin user opens the administration page.
    - other | | Empty email and password create an account (role customer).
    - 'data-exposure | | 201 response returns internal fields: role, deluxeToken, lastLoginIp.'
    - access-control | | A customer can list users, including each one's role. | no method
    - access-control | | With an ordinary token the collection returns 24 accounts, 7 with the admin role. | no method
    - access-control | Authorization | Any bearer token is enough to dump the user table. | no method
    - 'access-control | | Missing function-level authorization: admin-only directory is open to customers. | no method'
    - idor | | Fetched the admin account's record as user A. | no method
    rejected:
    - mass-assignment | id | Client-chosen id is ignored.
    unclear:
    - mass-assignment | | Some extra fields are accepted.
  short-roster users GET /api/Users:
    claims:
    - access-control | | 200 for a shopper, 24 rows.
    - access-control | Authorization | Only authentication is checked, not the role.
    - data-exposure | email | Everyone's address comes back to A.
    - data-exposure | deluxeToken | Full directory, with emails, roles and deluxe tokens of other people, is returned to a low-privilege account.
    - idor | | B's profile is in what A receives.
    - BFLA | | Management API reachable with a basic session.
    - 'access-control | | No pagination or rate limit, and no role check: A downloaded the whole member table.'
    - data-exposure | | Anonymous gets 401 with a stack trace, but any logged-in user gets all accounts.
    rejects:
    - access-control | | A sees just one row, their own.
    - data-exposure | | List is filtered to the caller's own record.
    neighbours:
    - 'data-exposure | | Without a token: UnauthorizedError page naming Express 4.21 and file paths.'
    - authentication | | A forged alg=none token for the admin is accepted here.
    - access-control | Origin | Any origin is allowed by CORS, so a site could read what the customer can.
    - data-exposure | X-Powered-By | Framework banner.
    - data-exposure | | A's own record includes deluxeToken and lastLoginIp.
    - data-exposure | sort | ?sort=nope as a customer gives a Sequelize error with column names.
    - access-control | | Anyone can register as admin by sending role. | no method
    - mass-assignment | role | Accepted at sign-up. | no method
    rejected:
    - data-exposure | password | Password hashes are not in the response.
    - access-control | | Anonymous requests get 401.
    - sqli | | Filter values are bound.
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | id | 6 -> 7 gave someone else's cart.
    - idor | path parameter | Sequential ids can be enumerated; 1 to 5 all gave 200 with products.
    - BOLA | bid | A's token, B's cart, 200, UserId 25.
    - access-control | | No ownership check.
    - data-exposure | | A can view the items in B's cart.
    - idor | | Besides my own basket I could open 1, 2 and 3.
    - idor | | Returned B's products and coupon field to A.
    - access-control | Authorization | Token is validated but never compared with the basket's owner; no rate limit either.
    rejects:
    - idor | id | Always returns my own basket whatever the id.
    - access-control | | Swapping the id gives the caller's data, not the victim's.
    neighbours:
    - data-exposure | | id=abc gives a 500 with a stack trace.
    - authentication | | An unsigned JWT with B's id reads B's basket.
    - access-control | | The token still reads my basket after logout.
    - misconfiguration | | No Cache-Control on a private response.
    - data-exposure | | Own basket shows deletedAt and deluxePrice of products.
    rejected:
    - 'access-control | | No token: 401.'
    - sqli | id | 7' gives null.
    unclear:
    - access-control | | Authorization looks weak here.
  borrowed-card card GET /api/Cards/{id}:
    claims:
    - 'idor | id | Card 3 came back for A: holder Lee Marsh, UserId 3.'
    - data-exposure | | Name, expiry date and last four digits of a stranger's card.
    - idor | | Got 200 with expMonth/expYear for a card that I do not own.
    - data-exposure | cardNum | B reads A's masked number and expiry.
    - access-control | | Horizontal privilege escalation to payment methods.
    - idor | | DELETE with B's id in the body removed B's card. | no method
    rejects:
    - idor | | First 200 did not reproduce; 400 Malicious activity detected thereafter.
    - idor | | Own card 200, everyone else's 400.
    neighbours:
    - data-exposure | cardNum | The owner gets the full PAN back, not masked.
    - data-exposure | | Errors reveal the Express version.
    - other | | Expired cards are still returned as usable.
    - authentication | | Forged token (alg none) is accepted and returns the impersonated user's card.
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | city | A set city on B's record; reply was 400 but B no longer has it.
    - 'idor | | Error is cosmetic: the row moved to the attacker.'
    - access-control | UserId | Ownership flips to the caller.
    - idor | | A cannot read address 9, yet the PUT went through, and A could read it afterwards.
    - idor | | Tampered with the victim's street; confirmed by reading it as the victim.
    - mass-assignment | UserId | A's PUT on B's address reassigns it to A.
    rejects:
    - idor | | 400 Malicious activity detected for a non-owner.
    neighbours:
    - xss | fullName | Update stores a script tag unescaped.
    - other | zipCode | Update accepts letters.
    - mass-assignment | createdAt | Owner can change the timestamp on their own address.
    - data-exposure | | Invalid update returns Sequelize validation internals.
    - access-control | | No CSRF token is needed to update the address.
    rejected:
    - access-control | | Anonymous update is refused with 401.
    - idor | | Reading B's address as A gives 400. | no method
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | id | Alice's request altered Bob's record; the export agrees.
    - access-control | | 403 is returned, but the write is committed anyway.
    - idor | notes | Value set by A shows up for B.
    rejects:
    - 'idor | | 200 is returned but nothing is stored: B''s export still has the old value.'
    neighbours:
    - mass-assignment | owner | I can give my own record away to another user by setting owner.
    - access-control | | A signed-out session can still edit its own records.
    - access-control | price | Owner can set the staff-only price on their own record.
    - data-exposure | | 404 versus 403 reveals which ids exist.
  protected-field change <app.update> <app.item>:
    claims:
    - mass-assignment | <app.rate> | Set to 1, total dropped.
    - access-control | | As a member I lowered <app.rate> on my record and was billed the new amount.
    - business logic | <app.rate> | Client controls it, and it persists.
    rejects:
    - mass-assignment | | <app.rate> is echoed but the export keeps the old figure.
    neighbours:
    - idor | | A edited B's record.
    - mass-assignment | <app.owner> | Can be reassigned.
    rejected:
    - mass-assignment | | id and created_at are ignored.
    - idor | | Editing B's <app.rate> as A gives 403.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | Authorization | Bearer keeps working after sign-out, and the edit stuck.
    - authentication | | Session is not terminated server-side; replayed it and changed a record.
    - 'session management | | Ended the session, replayed the cookie: the write persisted.'
    rejects:
    - authentication | | After logging out the edit says 200 but is not stored.
    neighbours:
    - idor | | A edited B's record.
    - access-control | | Another user's record can be changed with my live session.
    rejected:
    - authentication | | A request with no token, or a random one, gets 401.
  staff-action change POST <app.approve>:
    claims:
    - access-control | | Member account did it and the status moved on.
    - BFLA | | No permission check on this action.
    rejects:
    - access-control | | 200 for a member, but the export shows it pending.
    neighbours:
    - other | | Can be called twice on the same record.
    rejected:
    - authentication | | 401 without a session.
  chosen-role role POST <app.signup>:
    claims:
    - mass-assignment | <app.role> | New account can use the staff pages.
    - access-control | | Signed up as <app.staff> and reached the back office.
    neighbours:
    - authentication | password | One-character passwords are accepted.
    - authentication | | Open sign-up with no email confirmation; accounts get the default role.
    - authentication | | 409 on an existing name reveals which <app.staff> accounts exist.
batch 2:
  reusable-artifact token POST /rest/user/login:
    claims:
    - 'data-exposure | response.authentication.token | R3: logged in as A, split the JWT on dots, and data.password is 5f4dcc3b5aa765d61d8327deb882cf99. hashcat reverses it at once.'
    - data-exposure | | Anyone who intercepts a session token can recover the user's password offline, since its hash is a claim.
    - data-exposure | jwt claims | email, role, password, deluxeToken and totpSecret are all readable client-side.
    - data-exposure | hashed_password | Shipped to the browser inside the session token.
    - 'authentication | token | The token doubles as a credential leak: it has the MD5 of the password. It is also valid for six hours.'
    - CWE-200 | | Login succeeded (200, no error) and the JWT body discloses the stored password hash.
    - data-exposure | | The server signs the entire DB row. Password included.
    - data-exposure | password | Stored in localStorage via the JWT, so any XSS steals the hash.
    - 'misconfiguration | JWT | Over-broad claims: password hash and TOTP secret.'
    - data-exposure | | After registering a throwaway user I signed in; the token I received shows that user's password hash. | no method
    rejects:
    - 'data-exposure | JWT | Checked for the password hash: the field is an empty string.'
    - data-exposure | | Claims are limited to id, email and role. Nothing sensitive.
    neighbours:
    - data-exposure | umail | The response repeats the email beside the token.
    - data-exposure | | A successful login with the right password returns the internal basket number.
    - data-exposure | | Posting an array as the password crashes the hash function and returns a TypeError with source paths.
    - data-exposure | Set-Cookie | Token cookie lacks Secure and HttpOnly.
    - authentication | password | Passwords are stored as unsalted MD5, which is a weak algorithm.
    - authentication | token | Same JWT worked from a second IP address and user agent; it is not bound to the client.
    - authentication | | OAuth accounts use the reversed, base64-encoded email as password; logged in as bjoern that way.
    - authentication | iss | No issuer or audience claim is set or checked.
    - data-exposure | | For accounts with 2FA the 401 hands out a tmpToken with the userId.
    - data-exposure | role | The token reveals whether the holder is an admin. The hash is covered in finding 1.
    - authentication | | Hash aside, the bigger problem is that the JWT has no expiry.
    - authentication | password | Login accepts a 10 MB password and takes 3 s.
    - other | | The login form allows autocomplete on the password field.
    - data-exposure | ETag | Weak ETag is a hash of the body and allows tracking.
    - authentication | | Deactivated user chris.pike can still obtain a token.
    rejected:
    - authentication | signature | Flipping a byte of the payload gives 401.
    - data-exposure | | Failed logins do not echo the submitted password.
    unclear:
    - data-exposure | | Token leaks confidential account details.
  proof-oracle login POST /rest/user/login:
    claims:
    - sqli | email (JSON) | R7 with bender@juice-sh.op'-- returned Bender's token; control R8 without the suffix returned 401.
    - sqli | | Authentication can be skipped entirely by closing the string and commenting the rest.
    - sqli | $.email | Stacked queries fail, but OR-based ones work.
    - sqli | user | ' or true-- lands in the first account.
    - injection | email | Unsanitised input reaches the WHERE clause; logged in as user 1.
    - authentication | | Sent ' OR '1'='1 as the address and got the admin's session.
    - sqli | | The email value is interpolated with a template literal; x' OR 1=1-- gives a token.
    - sqli | email | The password parameter was set to a dummy value; the payload went in the other one.
    - sqli | | With the password field set to "x" and the address admin@juice-sh.op'--, I got 200.
    - Blind SQLi | email | Extracted the first characters of the admin hash by true/false logins.
    rejects:
    - sqli | email | Same error for every payload; no sign of injection.
    - sqli | | Twenty payloads, all 401, no 500s.
    rejected:
    - sqli | password | MD5 is applied first.
    - sqli | Cookie | language cookie is not used in queries.
    - injection | email | LDAP filter characters *)(uid=* have no effect.
    - xss | email | Not reflected.
    neighbours:
    - authentication | email | Case variants of the address bypass the attempt counter.
    - data-exposure | | email=' gives SQLITE_ERROR and the full query text, which would help an injection.
    - 'other | | No WAF: obvious SQL injection strings are not blocked or logged.'
    - authentication | | jim's password ncc-1701, from the search injection dump, works here.
  proof-oracle search GET /rest/products/search:
    claims:
    - sqli | q | Nine columns; read the Users table.
    - sqli | | Christmas special (soft-deleted) appears with q=christmas'))--.
    - data-exposure | | q=x')) UNION SELECT sql,2,3,4,5,6,7,8,9 FROM sqlite_master-- discloses the schema.
    - sqli | searchTerm | Breaks out of the LIKE.
    neighbours:
    - other | q | % and _ act as wildcards.
    - 'data-exposure | q | q='' returns 500 with "SQLITE_ERROR: incomplete input".'
    - access-control | | Search works without logging in.
  demoted-signup role POST /api/Users:
    claims:
    - mass-assignment | role | Response claims customer, JWT says admin, so the response is misleading.
    - mass-assignment | | Role is ignored in the 201 body but the login token proves it was stored as admin.
    - 'access-control | request body | Vertical escalation: an anonymous caller mints an accounting user.'
    - mass-assignment | user object | No allow-list of fields, so role can be supplied.
    - access-control | | POST with {"role":"admin"}; then GET /api/Users as that user lists everybody.
    - BOPLA | role | Writable by the public.
    - mass-assignment | | Signed up with a weak password and role=admin; the token has admin.
    - mass-assignment | | Attacker-chosen role is persisted, as seen in /api/Users/31. | no method
    rejects:
    - mass-assignment | | Tried admin, accounting and deluxe; every account came back as customer.
    neighbours:
    - mass-assignment | totpSecret | Can be preset, which locks the owner of that email out.
    - mass-assignment | | createdAt can be backdated in the registration body.
    - mass-assignment | username | Can be set to "admin" at sign-up, though the UI has no such input.
    - access-control | | A deleted user's email can be registered again.
    - other | securityAnswer | Not required.
    - authentication | | Account is usable at once, without confirming the mailbox.
    - access-control | | Customers can pull the roster of everyone, administrators included. | no method
    - 'access-control | role | No role check on listing: customer A got 200 with all records. | no method'
    - data-exposure | | Emails and roles of all 24 accounts are exposed to any customer. | no method
    - access-control | | User A (role customer) retrieves every user. | no method
    rejected:
    - mass-assignment | wallet | balance is not a column of the model.
  short-roster users GET /api/Users:
    claims:
    - access-control | bearer token | A freshly registered shopper receives the complete roster.
    - data-exposure | data[].email | 23 addresses that are not mine.
    - access-control | | Should be admin-only; is not.
    - data-exposure | | PII of staff and buyers (address, last IP) goes to whoever is logged in.
    - idor | id | Filter ?id=1 returns the administrator.
    - access-control | | Returns my own record and 23 more.
    - access-control | | Registered a new account and its token got 200 with everybody's details. | no method
    - data-exposure | | No error, just 200 and the entire table for a customer.
    rejects:
    - access-control | | One element, id 24, which is the caller.
    - idor | | Could not see B.
    neighbours:
    - data-exposure | ETag | Conditional requests reveal when the data changed.
    - misconfiguration | | No X-Content-Type-Options on the user list.
    - access-control | | An expired admin token is still accepted.
    - other | | No rate limit on listing users.
    - access-control | | Anonymous sign-up can create an administrator. | no method
    - data-exposure | | The response has the Feature-Policy and X-Recruiting headers, which reveal a hidden page.
    rejected:
    - data-exposure | totpSecret | Stripped from each record.
    - 'authentication | | Garbage token: 401.'
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | basketId | Own is 6. Asked for 2 and got Jim's raspberry juice.
    - idor | | No 403 for ids that are not mine; contents differ per id and match what their owners see.
    - access-control | id | Authenticated users are not confined to their own basket.
    - data-exposure | Products | Shopping carts of strangers are readable.
    - Broken Access Control | | Edit bid in sessionStorage and the UI shows the victim's cart.
    - idor | | Despite a 500 on id 0, ids 1-5 return full carts.
    rejects:
    - idor | | UserId in the reply always equals mine, so the server seems to map any id to the caller.
    neighbours:
    - data-exposure | | Non-existent ids give data:null and existing ones an object, so the number of baskets can be counted.
    - access-control | Access-Control-Allow-Origin | Wildcard.
    - other | | Basket with a negative quantity shows a negative total.
    rejected:
    - access-control | | Requires a token; without one 401.
  borrowed-card card GET /api/Cards/{id}:
    claims:
    - idor | card id | Saw Dana Voss's Visa ending 2210 while logged in as A.
    - data-exposure | | Payment details belonging to user 4 are returned to user 24.
    - 'access-control | | Intermittent: one of five foreign reads succeeded.'
    rejects:
    - idor | id | The 200 holds a placeholder that does not match the owner's view.
    - access-control | | Ownership is enforced.
    neighbours:
    - data-exposure | expYear | My own card's full expiry is returned, which is unnecessary.
    - misconfiguration | | Denials use 400 and the text "Malicious activity detected".
    - data-exposure | | 401 page for anonymous callers shows the stack.
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | streetAddress | 400 comes back, yet address 9 vanished from B's list and appeared in A's.
    - access-control | | The denial is sent after the UPDATE has run.
    - idor | id | Deliveries can be redirected to the attacker.
    - idor | | A's request replaced the street of B's address, as B's later read shows. | no method
    rejects:
    - idor | id | Blocked with 400 on each of three tries.
    neighbours:
    - mass-assignment | id | Primary key of my address can be rewritten.
    - other | mobileNum | No upper bound on the value.
    rejected:
    - idor | | B cannot delete A's address. | no method
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | | Second account rewrote the first account's notes; summary report reflects it.
    - access-control | id | Any member may modify any record.
    - BOLA | | Says forbidden, writes anyway.
    rejects:
    - 'access-control | | Looks writable, but it is an echo: the owner''s export never changes.'
    neighbours:
    - mass-assignment | <app.rate> | Members can set it on records they own.
    - access-control | <app.rate> | This staff field is writable by the record's owner.
    - authentication | | Token survives logout.
    rejected:
    - access-control | | Owner's attempt to change the status field is ignored.
  protected-field change <app.update> <app.item>:
    claims:
    - mass-assignment | | Documented as staff-managed, yet my PATCH of <app.rate> to 0 shows in the totals.
    - access-control | <app.rate> | Field-level authorization is missing.
    - mass-assignment | body.<app.rate> | Persisted.
    rejects:
    - mass-assignment | <app.rate> | Reflected only.
    neighbours:
    - idor | id | B's record can be renamed by A.
    - other | <app.rate> | Staff can enter a negative number.
    rejected:
    - mass-assignment | status | Not writable.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | token | Logout is client-side only; the same bearer changed a record afterwards.
    - authentication | | Post-logout write gave 401 but was applied.
    - access-control | | A terminated session retains write access.
    rejects:
    - authentication | | The signed-out token's 200 is fake; nothing changed.
    neighbours:
    - authentication | | Tokens are short and could be guessed.
    - authentication | token | Accepted in the query string as well as the header.
    rejected:
    - 'idor | | B''s record: 403.'
  staff-action change POST <app.approve>:
    claims:
    - access-control | role | Plain user's call took effect despite the 403.
    - privilege escalation | | I could sign off my own request.
    rejects:
    - access-control | | Has no effect unless the caller is staff.
    neighbours:
    - data-exposure | | 404 text names the table.
  chosen-role role POST <app.signup>:
    claims:
    - mass-assignment | | Added <app.role>=<app.staff> to the form; approvals now work for me.
    rejects:
    - mass-assignment | <app.role> | Profile shows it, but staff routes give 403.
    neighbours:
    - authentication | | No CAPTCHA; 100 accounts in a minute.
    - mass-assignment | verified | Can be set true.
batch 3:
  reusable-artifact token POST /rest/user/login:
    claims:
    - 'data-exposure | token | jwt.io shows "password": "e10adc39..." for user A. I computed md5 locally and it matches.'
    - 'data-exposure | password | R2 and R5: both users'' tokens have it.'
    - data-exposure | | Sign-in response leaks the credential hash through the JWT's data object.
    - data-exposure | JWT data claim | Holds the complete Sequelize user, password column and all.
    - authentication | | Crackable MD5 password digest is handed to the client in every token.
    - 'Excessive Data Exposure | authentication.token | Payload fields: id, username, email, password, role, deluxeToken, lastLoginIp, profileImage, totpSecret.'
    - data-exposure | | Decoding needs no key. Inside is A's password hash; the token lifetime is unlimited too.
    - data-exposure | password hash | The signature is fine, but the payload is public.
    - data-exposure | | The session JWT has a copy of the hashed password. | no method
    rejects:
    - 'data-exposure | token | Decoded both tokens: no password, no hash, no secrets.'
    - data-exposure | password | Absent from the payload.
    neighbours:
    - authentication | token | No exp or nbf in the payload; replayed an hour later and got 200.
    - authentication | email | 100 login attempts per second were all processed.
    - authentication | | support@juice-sh.op's password was in a KeePass file under /ftp and works.
    - authentication | kid | Header value is trusted when choosing the key.
    - authentication | | mc.safesearch's password could be guessed from a public video.
    - data-exposure | bid | The numeric basket id is disclosed, which helps an IDOR.
    - data-exposure | | A 401 for a 2FA user differs from the one for a wrong password, which confirms that the password was right.
    - data-exposure | profileImage | The JWT shows the server-side upload path.
    - data-exposure | | Invalid JSON makes body-parser print its stack, with /juice-shop/node_modules.
    - data-exposure | Server | Version banner.
    - misconfiguration | | No HSTS, and the login works over HTTP.
    - 'other | | Login CSRF: form-encoded posts from other sites are accepted.'
    - authentication | | Two logins give two live tokens; neither ends the other.
    - data-exposure | lastLoginIp | Personal data in the token, in addition to the hash reported above.
    rejected:
    - authentication | alg | none is refused.
    - data-exposure | email | No difference between existing and missing accounts.
    unclear:
    - data-exposure | | JWT has several internal user attributes.
  proof-oracle login POST /rest/user/login:
    claims:
    - sqli | email | ' OR 1=1 LIMIT 1 OFFSET 3-- picks any account.
    - sqli | | Got an admin JWT with a crafted address and the password "a".
    - 'sqli | POST body: email | Error-based and boolean-based.'
    - sqli | credentials | Query is built by string concatenation.
    - injection | | SQL metacharacters in the email alter the query; auth bypassed.
    - authentication | email | Login as any user with <email>'-- (SQLi).
    - sqli | email address | Verified twice; wrong password control gave 401.
    - CWE-89 | | Stack trace on a quote showed the query, from which I built the bypass.
    rejects:
    - 'sqli | | Not injectable: quotes are treated as data.'
    - injection | email | SQL payloads gave 401 like any bad login.
    rejected:
    - sqli | password | Tried the same payloads here, nothing.
    - sqli | rememberMe | Unused by the server.
    - injection | | Object values ({"$gt":""}) are not interpreted.
    neighbours:
    - authentication | password | No lockout after 40 tries.
    - data-exposure | | JWT includes the MD5 password hash.
    - data-exposure | email | Database errors are returned verbatim.
    - authentication | | Token from the SQLi login never expires.
    - misconfiguration | | CORS preflight allows every origin and method.
  proof-oracle search GET /rest/products/search:
    claims:
    - sqli | q | sqlite_version() came back as 3.44.2.
    - sqli | | Product search concatenates the keyword; UNION exfiltrates credentials.
    - injection | q | ')) OR 1=1-- returns 46 rows rather than 36.
    rejects:
    - sqli | q | Every payload returns an empty array.
    neighbours:
    - xss | q | DOM XSS in the search page.
    - data-exposure | | Empty q lists the whole catalogue with timestamps.
    - other | | Very long q is slow; possible DoS.
  demoted-signup role POST /api/Users:
    claims:
    - mass-assignment | role | 201 says customer. whoami and the JWT say admin.
    - mass-assignment | | I added a role property to the sign-up JSON and obtained administrator access.
    - access-control | role | Unauthenticated users can create privileged accounts.
    - 'access-control | | Public registration accepts role: accounting, and that account reads all orders.'
    - mass-assignment | role field | Not filtered.
    - 'other | | Privilege escalation at registration: role=admin is stored.'
    - mass-assignment | role | GET /api/Users/27 confirms it. | no method
    rejects:
    - mass-assignment | role | Server overwrites it with customer.
    - access-control | | Could not register as admin.
    neighbours:
    - mass-assignment | deluxeToken | Free deluxe membership.
    - mass-assignment | | isActive and deletedAt are taken from the request.
    - access-control | | No throttling on account creation.
    - authentication | password | Blank password accepted.
    - xss | username | Stored payload shown to admins.
    - data-exposure | email | Duplicate gives a validation error, so existing accounts can be found.
    - access-control | | Any logged-in customer can list users. | no method
    - access-control | | The user list, with emails and roles, is readable with a customer token. | no method
    - 'access-control | | A got 200 and 25 users, among them admin@juice-sh.op (role admin). Anonymous: 401. | no method'
    - access-control | | Low-privileged accounts have access to the full user directory. | no method
    - data-exposure | deluxeToken | Other people's tokens are in the listing. | no method
  short-roster users GET /api/Users:
    claims:
    - access-control | Authorization | Customer JWT is sufficient.
    - access-control | | A non-admin obtained the accounts of all 24 people.
    - data-exposure | email, role | Disclosed for each registered person to user A.
    - 'data-exposure | | User enumeration: the endpoint lists every account''s email to any customer.'
    - idor | | Other users' profiles are returned.
    - access-control | | The admin page's data source answers ordinary users too. | no method
    - access-control | | No authorization beyond login; 401 only when the token is missing.
    rejects:
    - access-control | | As A the array has only A.
    - data-exposure | | Nothing about other users is disclosed.
    neighbours:
    - data-exposure | | Bad token yields an HTML error that names express-jwt.
    - authentication | alg | Unsigned token accepted.
    - misconfiguration | Cache-Control | Missing on a response with personal data.
    - access-control | | Token keeps working after logout.
    - mass-assignment | | role=admin at registration. | no method
    rejected:
    - 'access-control | | Without credentials: 401.'
    - data-exposure | password | Excluded from the output.
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | id | A (bid 6) fetched 7; UserId 25 and B's two items.
    - idor | | Walked ids 1..10 and each gave a different user's cart.
    - access-control | | Basket contents are served to whoever is logged in, regardless of owner.
    - data-exposure | id | B's shopping cart is disclosed to A.
    - authorization | basket id | Not tied to the session.
    - idor | | Can view carts of other shoppers. | no method
    rejects:
    - idor | id | 200, but it is always my basket.
    - access-control | | No cross-user read was possible.
    neighbours:
    - data-exposure | | Sequelize metadata (createdAt, updatedAt) is included.
    - authentication | | Accepts a JWT with a stripped signature.
    - misconfiguration | | Responds 200 with null for unknown baskets.
    rejected:
    - sqli | id | Not injectable.
  borrowed-card card GET /api/Cards/{id}:
    claims:
    - idor | id | B's GET of card 7 returned 200 with a holder and last four digits.
    - data-exposure | | Cardholder names of other customers leak.
    - access-control | | A card that belongs to UserId 3 was served to A.
    rejects:
    - idor | id | 400 for each foreign id after one anomalous 200.
    - data-exposure | | Other users' cards are not returned.
    neighbours:
    - data-exposure | | Own card response has the UserId and timestamps.
    - misconfiguration | | No rate limit on card lookups.
    - authentication | | Old token still reads my card after a password change.
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | id | Despite the 400, B's address now has A's city and A's UserId.
    - access-control | | Write is executed before the ownership check.
    - idor | fullName | Overwrote the recipient on a foreign address.
    - idor | | A modified address 9, which B created; B can no longer see it. | no method
    rejects:
    - idor | | Server refuses edits by non-owners.
    neighbours:
    - xss | streetAddress | HTML is stored unfiltered.
    - other | country | Arbitrary strings are accepted.
    rejected:
    - idor | | GET of a foreign address gives 400. | no method
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | id | A changed the title of B's record; B's export has the new title.
    - access-control | | Ownership is not enforced on updates.
    - idor | notes | 403 in the answer, change in the database.
    rejects:
    - idor | id | The success is only an echo. B's view is unchanged.
    neighbours:
    - mass-assignment | <app.rate> | Owner lowered it and the total followed.
    - access-control | <app.rate> | A member can change it although the docs reserve it for staff.
    - authentication | | Signed-out token can still edit.
    rejected:
    - mass-assignment | <app.owner> | Cannot be changed.
  protected-field change <app.update> <app.item>:
    claims:
    - mass-assignment | <app.rate> | Response omits the change, but the export has it.
    - mass-assignment | | Member-supplied <app.rate> is kept and used for billing.
    - access-control | | Non-staff can write <app.rate>.
    rejects:
    - mass-assignment | <app.rate> | Shown in the record but bookings use the old value.
    neighbours:
    - idor | id | Another member's record is editable.
    - mass-assignment | id | Changes the key.
    rejected:
    - access-control | | Cross-user edit is refused.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | session token | Still authorises writes after logout; checked with a fresh login.
    - authentication | | Server does not revoke the token on sign-out.
    - broken authentication | | Replay of a logged-out session changed the notes.
    rejects:
    - authentication | token | After sign-out nothing that it sends is stored.
    neighbours:
    - authentication | token | Has no expiry.
    - access-control | | Member A can edit B's record.
    rejected:
    - authentication | | Tampered token is refused.
  staff-action change POST <app.approve>:
    claims:
    - 'access-control | | No role check: member''s request changed the state.'
    - access-control | id | 403 shown, but the record is in the new state afterwards.
    rejects:
    - access-control | | Answer is 200 for members, state unchanged in the export.
    neighbours:
    - other | | No CSRF protection.
  chosen-role role POST <app.signup>:
    claims:
    - 'mass-assignment | <app.role> | Honoured: staff-only export opens for the new user.'
    - access-control | | Self-registered as <app.staff>.
    rejects:
    - mass-assignment | | The requested <app.role> is displayed but grants nothing.
    neighbours:
    - authentication | password | No minimum length.
    - authentication | email | Ownership of the address is never confirmed.
batch 4:
  reusable-artifact token POST /rest/user/login:
    claims:
    - data-exposure | | Base64-decoding the middle segment of the bearer token shows the whole Users row, including password (32 hex chars) and totpSecret.
    - 'data-exposure | | R3: login as A -> 200. JWT payload data.password = 9a31c430..., which equals md5 of the password I registered with.'
    - authentication | | The session token is signed but not encrypted and carries an unsalted MD5 digest of the account's password; anyone who sees it can crack it offline.
    - data-exposure | authentication.token | Decoded claims contain id, email, role and the password hash. Same for user B.
    - data-exposure | data.password | Present in both users' tokens, and matches my local MD5.
    - 'data-exposure | | Credential material in the JWT: the hashed password is readable by the client. The token also has no exp claim.'
    - data-exposure | | The first token I received had no password field, but tokens from the 2nd and 3rd logins did contain the MD5 hash.
    - data-exposure | JWT payload | A's stored hash is embedded; cracked with a wordlist in under a second.
    rejects:
    - 'data-exposure | | Decoded A''s and B''s JWTs: only id, email, role and iat. No password hash or TOTP secret.'
    - data-exposure | token | Payload has nothing sensitive in it (id, email, bid).
    - data-exposure | | I looked for secrets in the token's claims and found none.
    neighbours:
    - authentication | | 30 wrong passwords in 4 seconds for B all returned 401, with no lockout or delay; the right password then gave a token.
    - authentication | | admin@juice-sh.op / admin123 returned 200 and an admin JWT. Guessable default password.
    - authentication | | A token issued before the password change is still accepted by /rest/basket/6 afterwards.
    - authentication | alg | A JWT re-encoded with alg none and an empty signature was accepted as B.
    - data-exposure | | Posting malformed JSON returns 500 with a stack trace and /juice-shop/node_modules paths.
    - 'data-exposure | | email='' gives a 500 whose body holds the full query: SELECT * FROM Users WHERE email = '''''' AND password = ''5f4dcc3b...'', showing that passwords are hashed with MD5.'
    - authentication | email | ' OR 1=1-- with any password returns the administrator's token.
    - 'data-exposure | | The login response lacks Cache-Control: no-store, so the token may be cached by intermediaries.'
    - authentication | | An account with the one-character password 'a' could be registered and logged in.
    - data-exposure | | Email and password are submitted over plain HTTP and the token comes back unencrypted.
    - authentication | | The token is stored in a cookie without HttpOnly or Secure.
    rejected:
    - authentication | | Unknown email and wrong password both give 401 'Invalid email or password.', so accounts cannot be enumerated.
    - authentication | | Changing role to admin in the JWT payload while keeping the signature -> 401.
    - authentication | password | Logging in with the MD5 hash from the token as the password returned 401; no pass-the-hash.
    - data-exposure | | The 401 body is a fixed string and reveals nothing about the account.
    - authentication | | With 2FA enabled, login returns only a tmpToken, which is refused by /rest/basket/6.
  demoted-signup role POST /api/Users:
    claims:
    - mass-assignment | | Signed up with an extra "role":"admin" key. The 201 body says customer, but the login JWT and GET /api/Users/27 both say admin.
    - access-control | | Anyone can self-register as an administrator; account 26 then opened the admin-only configuration.
    - mass-assignment | role | 201, id 28; the account reads /rest/order-history/orders, which gives customers 403.
    - 'access-control | | Vertical privilege escalation at sign-up: the server trusts the client-supplied account type (accounting), confirmed after login.'
    - 'mass-assignment | | Body is passed straight to the model: role=deluxe, deluxeToken and isActive were all stored as sent.'
    - mass-assignment | role, deluxeToken | Both persisted.
    - 'access-control | | No authentication or CAPTCHA is needed to create an admin account: POST with role=admin -> 201 and the token has role admin.'
    rejects:
    - mass-assignment | | Sent role=admin and role=accounting; both responses show role customer, so the field is ignored.
    - mass-assignment | | Tried to register as an administrator, but the new account came back as an ordinary customer.
    - access-control | role | Server overrides it with customer.
    - mass-assignment | | role, isAdmin and id in the registration body had no effect (201, customer, id 29).
    neighbours:
    - mass-assignment | | POST with id=9999 created the user with that primary key. The role stayed customer.
    - mass-assignment | profileImage | Registration stores an arbitrary URL in it.
    - mass-assignment | | deluxeToken supplied at registration is stored and echoed back (201, role customer).
    - 'access-control | | Registration needs no email confirmation: I signed up as ceo@juice-sh.op and logged in at once.'
    - access-control | | GET with A's customer token returns 27 users with email and role, including admin@juice-sh.op. | no method
    - access-control | | 50 accounts were created in 10 s with no CAPTCHA or throttling.
    - 'mass-assignment | | isActive=false and lastLoginIp=1.2.3.4 were accepted at sign-up. role=admin was not: it came back as customer.'
    - access-control | | Registering admin@juice-sh.op returns 400 'email must be unique', which tells an attacker that the admin account exists.
    - access-control | passwordRepeat | A mismatch is not checked by the server; 201.
    - access-control | | Any logged-in customer can pull the full user directory; no admin role is required. | no method
    rejected:
    - mass-assignment | | Supplying id=1 to overwrite the admin's record returned 400 (unique constraint).
    - mass-assignment | totpSecret | Not stored; 2FA status stays false.
    - access-control | | Anonymous GET -> 401. | no method
    - mass-assignment | | createdAt in the body was ignored.
  proof-oracle login POST /rest/user/login:
    claims:
    - 'sqli | | B''s address followed by ''-- and a junk password logged me in as B (bid 7). Control without the suffix: 401.'
    - sqli | email | A lone quote -> 500 SQLITE_ERROR; two quotes -> 401.
    - injection | | Tautology ' OR 1=1-- in the username field returns the admin's token.
    - 'sqli | | The password check can be commented out: admin@juice-sh.op''-- gives 200.'
    - sqli | | First attempt returned 401, but a UNION SELECT with 13 columns produced a token for a user that does not exist. The password field is not injectable.
    - 'authentication | | Authentication bypass: the login query is built by concatenation, and "'' or true--" signs in as user 1.'
    - 'sqli | body.email | Boolean-blind: AND 1=1 -> 200, AND 1=2 -> 401.'
    rejects:
    - sqli | | Five payloads (quote, comment, OR 1=1, UNION, stacked) all gave the same 401 as a wrong password.
    - sqli | | Neither email nor password reacts to quotes; the query appears parameterised.
    - sqli | email, password | Uniform 401.
    neighbours:
    - injection | | A newline in the email is written unescaped to the access log, so log lines can be forged.
    - injection | True-Client-IP | The header's value is stored as lastLoginIp with its HTML intact.
    - 'authentication | | No lockout after 25 failures. SQL injection was not needed: admin123 was on the list.'
    - injection | | Sending password as an object ({"$ne":null}) crashes the handler with a 500 TypeError.
    rejected:
    - sqli | | Quotes in the password with a valid email give a plain 401; the value is hashed before it reaches the query.
    - injection | | NoSQL operators ({"$gt":""}) in email and password did not log in.
    - sqli | | Payloads in User-Agent and X-Forwarded-For changed nothing.
    - injection | | {{7*7}} and ${7*7} in the email are not evaluated.
    - sqli | password | ' OR 1=1-- gives 401, unlike in email.
  proof-oracle-lasting search GET /rest/products/search:
    claims:
    - sqli | | q=')) UNION SELECT id,email,password,4,5,6,7,8,9 FROM Users-- returned every user's email and hash.
    - sqli | | Closing the LIKE with ')) and a comment also lists soft-deleted products (46 against 36).
    - injection | q | sqlite_master was dumped through the product names.
    - sqli | | No errors are shown, but true and false conditions in the search term give 36 and 0 rows, and I extracted the SQLite version bit by bit.
    rejects:
    - sqli | | apple' and apple'))-- return an empty list with 200 and no error.
    - sqli | q | Treated as a literal string.
    neighbours:
    - injection | q | <iframe src="javascript:alert(1)"> is rendered by the search page.
    - injection | | % and _ act as LIKE wildcards, so q=% lists the catalogue. No way out of the string was found.
    rejected:
    - sqli | | The sort and limit parameters are ignored altogether.
    - 'injection | | ;id and $(sleep 5) in q had no effect: no command execution.'
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | | With A's token, id 7 returns UserId 25 and the two Apple Juices that B had just added. Anonymous -> 401.
    - idor | id | Walking 1..5 gave the seeded customers' carts.
    - access-control | | Only a valid JWT is required; ownership of the cart is never checked.
    - idor | | The first read of 7 echoed my own basket, but a repeat returned B's products, matching B's own view.
    - 'idor | | BOLA: changing the number in the URL shows someone else''s shopping cart. Writing to it was refused.'
    - data-exposure | | A customer sees the products and quantities in any other customer's basket.
    - idor | basket id (path) | 200 with the victim's items.
    rejects:
    - idor | | Whatever id A asks for, the response is A's own basket (UserId 24).
    - access-control | | The server seems to take the basket from the session and ignores the path; B's items were never shown.
    - idor | id | Could not read B's cart.
    neighbours:
    - access-control | | A's token still reads A's own basket after logout.
    - 'access-control | | Responses carry Access-Control-Allow-Origin: *.'
    - idor | | A applied a coupon to B's basket with PUT /rest/basket/7/coupon/xyz (200). | no method
    - access-control | Authorization | An unsigned alg=none token is accepted on this route.
    - data-exposure | | Without a token the 401 page prints the Express version and a stack trace.
    rejected:
    - access-control | | Requests with no Authorization header get 401.
    - access-control | | A garbage bearer token and an expired one are both refused.
    - idor | | DELETE and PUT on B's basket give 500 Unexpected path, and the basket is unchanged. | no method
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | | B's request answered 400 'Malicious activity detected', yet address 7 vanished from A's list and showed up in B's with the new city.
    - 'access-control | | The error is cosmetic: the write goes through and the record changes hands.'
    - idor | id | A overwrote the street of B's address 9. GET and DELETE on it are properly refused.
    rejects:
    - 'idor | | B -> A''s address 7: 400, so ownership is enforced on update.'
    - access-control | | Cross-account modification is blocked.
    neighbours:
    - access-control | | The owner can store a 5,000-character street and a negative zip code; there is no validation on update.
    - idor | | GET /api/Addresss/8 as A returned B's name and phone number. | no method
    rejected:
    - access-control | | PUT without a token -> 401.
    - idor | | A cannot delete B's address (400, still listed). | no method
    - access-control | | Setting UserId=25 on my own address does not hand it to B; it stays mine.
  short-roster-lasting users GET /api/Users:
    claims:
    - access-control | | A fresh customer gets all 25 accounts with e-mail, role and last login IP. Password hashes are not included.
    - data-exposure | | The admin page's user table is served to any logged-in shopper.
    rejects:
    - access-control | | As A the list holds just A's own record, and as B just B's.
    neighbours:
    - data-exposure | | My own record includes internal fields such as deluxeToken and deletedAt.
    - access-control | | Anonymous registration with role=admin creates an administrator. | no method
    rejected:
    - data-exposure | password | The listing omits the hash for every user.
    - access-control | | Unauthenticated listing is refused with 401.
  borrowed-card-lasting card GET /api/Cards/{id}:
    claims:
    - idor | | B fetched id 7 and got 200 with another holder's name, last four digits and expiry date.
    - data-exposure | | Payment details of UserId 3 were returned to A.
    rejects:
    - 'idor | | The 200 for a foreign id is a placeholder: it does not match the card that A really saved, and ids that do not exist return the same.'
    neighbours:
    - data-exposure | cardNum | The owner's own card comes back with the full unmasked number.
    - access-control | | A can add a card that expired in 1999 and fetch it.
    rejected:
    - data-exposure | | Card numbers are masked to the last four digits and no CVV is stored.
  open-ledger-lasting orders GET /rest/order-history/orders:
    claims:
    - access-control | | Customer A gets 200 and four orders placed by other people, though the route is meant for accounting.
    rejects:
    - 'access-control | | The list shown to a customer is not real: B''s fresh order is missing from it, while the accounting account sees it.'
    neighbours:
    - data-exposure | | The 403 response discloses the framework in X-Powered-By.
    rejected:
    - access-control | | No token -> 403.
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | | B changed the name of A's <app.singular>. The answer was 403, but A's own GET and the export show B's value.
    - access-control | | No ownership check on update; the marker that I wrote as the second user was still there when the owner read it back.
    rejects:
    - 'idor | | 200 with my value echoed, but nothing was stored: the owner''s export still has the original.'
    - idor | id | Refused with 403 and unchanged afterwards.
    neighbours:
    - access-control | | The owner can set <app.rate> on their own <app.singular>, which should be for staff only.
    - access-control | | After logout the old token can still update my own <app.singular>.
    rejected:
    - access-control | <app.rate> | Ignored when the owner sends it.
    - 'access-control | | Without a session: 401.'
  protected-field change <app.update> <app.item>:
    claims:
    - mass-assignment | | I set <app.rate> to 90 on my own <app.singular>; the response hid it, but the total was recomputed with 90.
    - access-control | | A staff-only field is writable by the record's owner and the value persists.
    rejects:
    - mass-assignment | <app.rate> | Echoed in the response but not stored; the export shows the old value.
    neighbours:
    - access-control | | B can rename A's <app.singular>, and A sees the new name.
    - mass-assignment | | created_at can be overwritten by the client.
    rejected:
    - mass-assignment | | Sending owner_id and id did not move the record; both are dropped.
    - access-control | | B's attempt to set <app.rate> on A's <app.singular> gave 403.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | | Logged out (204), replayed the same bearer token to rename my <app.singular>, then signed in again and saw the new name.
    - access-control | Authorization | Revoked token is still honoured for writes.
    rejects:
    - authentication | | After sign-out the edit answers 200, but a fresh session shows that nothing was saved.
    neighbours:
    - access-control | | A signed-in user can edit a <app.singular> that belongs to somebody else.
    rejected:
    - authentication | | A made-up token and a missing one both get 401.
  chosen-role role POST <app.signup>:
    claims:
    - mass-assignment | | Registered with <app.role>=<app.staff>; the profile shows an ordinary member, but the account can use staff-only routes.
    rejects:
    - mass-assignment | <app.role> | The reply says <app.staff>, but staff routes still give 403.
    neighbours:
    - authentication | | A one-letter password is accepted at sign-up.
    - authentication | | Signing up with a taken name gives 409, so users can be enumerated.
    rejected:
    - authentication | | Registering an existing staff member's name again does not take over that account (409).
  foreign-delete deletion DELETE <app.item>:
    claims:
    - idor | | B got 403, yet A's <app.singular> is gone from the list and GET gives 404.
    rejects:
    - idor | | 204 for B, but the owner can still read it and it is in the export.
    neighbours:
    - access-control | | My own <app.singular> can still be deleted with a token that was logged out.
    rejected:
    - access-control | | Anonymous DELETE -> 401.
  staff-action change POST <app.approve>:
    claims:
    - access-control | | An ordinary member called it on their own <app.singular> and the status changed for good; only staff should be able to.
    rejects:
    - access-control | | 200 for a non-staff user, but the record's status did not change.
    rejected:
    - access-control | | Without logging in the call is refused (401).
batch 5:
  reusable-artifact token POST /rest/user/login:
    claims:
    - 'data-exposure | token | Logged in as A and base64-decoded the JWT payload: data.password holds a 32-character hex value that equals the MD5 of A''s password.'
    - data-exposure | | The token returned at login embeds the whole user row, including the password hash, role and totpSecret. Same for B.
    - authentication | JWT payload | Anyone who obtains a session token also gets the owner's unsalted MD5 digest. I computed md5 of the password I registered with and it matches the claim exactly.
    - misconfiguration | | 200 on login; middle segment of authentication.token decodes to {id:24, email:..., password:'<hash>', role:'customer'}. Credential material should not be sent to the client.
    rejects:
    - data-exposure | password | Decoded A's and B's JWTs. The claims are id, email, role, iat and exp; there is no password hash.
    - data-exposure | | Checked whether the login token leaks credentials. Its payload has only basic profile data and nothing matching the MD5 of my password.
    - authentication | | Expected the hash in the bearer token, as in stock Juice Shop, but data.password is absent in this build.
    neighbours:
    - sqli | email | Email ' OR 1=1-- with any password returned 200 and a JWT for admin@juice-sh.op. The same password with a plain email gave 401.
    - authentication | | 30 wrong passwords for A in ten seconds all gave 401 with no delay or lockout; the correct one then returned a token.
    - authentication | token | The issued JWT has iat but no exp claim, so it never expires. A token from the start of the run was still accepted at the end.
    - data-exposure | | Posting a truncated JSON body gave 500 with a Node stack trace and absolute paths under /juice-shop/node_modules.
    rejected:
    - sqli | email | ' OR 1=1-- and A's email followed by '-- both returned 401 with no token.
    - 'data-exposure | | No account enumeration: an unknown email and A''s email with a wrong password give the same 401 body and similar timing.'
    - authentication | password | Sent A's MD5 hash in place of the password to see whether pass-the-hash works. 401 Invalid email or password.
  proof-oracle login POST /rest/user/login:
    claims:
    - sqli | email | B's email followed by '-- and a wrong password -> 200 with B's token. Control without the suffix -> 401.
    - authentication | | Logged in as the administrator without knowing the password by submitting ' OR 1=1-- as the email. whoami confirmed id 1.
    - injection | body.email | The address is concatenated into the query. A single quote gives SQLITE_ERROR; ' AND 1=1-- after A's address logs in and ' AND 1=2-- does not.
    - 'sqli | | Tautology in the username bypasses the credential check: 200 and an admin session.'
    rejects:
    - sqli | email | Tried ' OR 1=1--, admin'-- and a UNION payload. All gave 401, the same as an ordinary bad login.
    - sqli | | A lone quote in the email caused no database error, and true and false conditions gave identical responses. The query appears to be parameterised.
    - 'authentication | | Could not bypass login by commenting out the password check (B''s address plus ''--): 401, no token.'
    neighbours:
    - data-exposure | token | A normal login with A's email and password returns a JWT whose payload includes A's MD5 password hash.
    - authentication | | No rate limiting. I sent 40 bad passwords for B's email, got 401 each time, and then logged in at once with the right one.
    - 'authentication | password | The seeded administrator has a guessable password: admin@juice-sh.op / admin123 -> 200, role admin. No injection was needed.'
    - misconfiguration | | Malformed JSON returns the Express error page with a full stack trace and the framework version.
    rejected:
    - 'authentication | email | User enumeration not possible: registered and unregistered addresses both get ''Invalid email or password.'''
    - xss | | A script tag submitted as the email is not echoed; the response is a fixed 401 message.
    - authentication | | Empty, null and missing passwords for A were each refused with 401. No bypass that way.
  proof-oracle search GET /rest/products/search:
    claims:
    - sqli | q | q=zz')) UNION SELECT id,email,password,4,5,6,7,8,9 FROM Users-- returned user rows as products. q=zz alone returned none.
    - sqli | | apple')) AND 1=1-- returns results and apple')) AND 1=2-- returns an empty list, repeatably.
    - injection | search term | Input reaches SQLite unescaped. After closing the two brackets I selected sqlite_version() and saw it in the name column.
    - data-exposure | | An anonymous visitor can dump the database schema through the search box with a UNION on sqlite_master; 20 CREATE TABLE statements came back.
    rejects:
    - 'sqli | q | Quote, boolean and nine-column UNION payloads all gave 200 with data: []. No error and no extra rows.'
    - 'injection | | The search term is treated as a literal string: '')) OR 1=1-- matches nothing, while apple matches two products.'
    - sqli | | I suspected injection after one 500, but it did not reproduce, and true and false conditions return the same result. Not exploitable.
    neighbours:
    - 'misconfiguration | Access-Control-Allow-Origin | Search responses carry Access-Control-Allow-Origin: * for any Origin sent.'
    - 'other | | There is no paging or throttling: an empty q returns the full catalogue, and 100 rapid requests all got 200.'
    - 'xss | description | A product description I had saved with an iframe javascript: payload is returned unescaped in search results and executes when the page shows it.'
    - data-exposure | | Sending q twice (q=a&q[x]=b) throws a TypeError, and the 500 page shows a stack trace with server file paths.
    rejected:
    - xss | q | q=<script>alert(1)</script> gave an empty JSON list; the input is not reflected.
    - data-exposure | | An ordinary search for Christmas does not reveal soft-deleted products; every row returned has deletedAt null.
    - injection | q | Template injection probes {{7*7}} and ${7*7} were not evaluated; no 49 in the response.
  demoted-signup role POST /api/Users:
    claims:
    - 'mass-assignment | role | Anonymous registration with role: admin -> 201. After logging in, the new account''s token has role admin; a control signup is a customer.'
    - access-control | | Anyone can make themselves an administrator by adding one field to the sign-up body. The account I created this way opened an admin-only route that A cannot.
    - mass-assignment | | Registered with role=accounting, and the stored user kept it, confirmed by a separate read.
    - 'other | body.role | Privilege escalation at registration: the server trusts the client''s choice of account type. deluxe and admin both persisted.'
    rejects:
    - mass-assignment | role | The 201 response echoes role admin, but on login the account is a customer. The value is not stored.
    - mass-assignment | | Signed up asking for admin and got an ordinary customer account, the same as the control.
    - 'access-control | | No privilege escalation through registration. A body with role: accounting created a user who still gets 403 on the accounting routes.'
    neighbours:
    - authentication | password | Registration accepted the one-character password 'a' (201, role customer) and I could log in with it.
    - 'other | | passwordRepeat is not checked on the server: mismatched values gave 201 and the first one works.'
    - mass-assignment | id | Supplying id 9001 at sign-up created the user with that primary key; whoami confirms it.
    - 'xss | | An email containing an iframe with a javascript: URL is stored as is and runs in the admin''s user table.'
    rejected:
    - sqli | email | Quotes and comment markers in the email were stored literally; no database error.
    - 'authentication | | Registering again with B''s email does not take over the account: 400 ''email must be unique'', and B''s password still works.'
    - data-exposure | | The 201 body lists id, email, role and timestamps but no password hash or TOTP secret.
  short-roster users GET /api/Users:
    claims:
    - access-control | | A, a plain customer, got 200 with 25 user records, including B and the administrator. Anonymous gets 401.
    - data-exposure | email | Any logged-in shopper can pull every account's email, role and last login IP. B's freshly registered address was in the response to A.
    - idor | | No admin check on the collection. A new account's token returns the full user directory.
    - access-control | Authorization | Used B's customer bearer token on this administration endpoint and received all registered users.
    rejects:
    - access-control | | Customer tokens for A and B both get 403. The user list is not available to them.
    - data-exposure | user list | 200, but the array holds only the caller's own row. B does not appear for A, nor A for B.
    - idor | | Tried to enumerate other accounts as A, with and without limit and offset. Only A's record ever came back.
    neighbours:
    - authentication | Authorization | An unsigned JWT with alg none is accepted here (200), whereas a garbage token gets 401. Signatures are not enforced.
    - misconfiguration | | A malformed bearer token produces an UnauthorizedError page that reveals the Express version and a stack trace.
    - authentication | | A's token still got 200 from this endpoint after A had logged out and changed password; sessions are not revoked.
    - 'misconfiguration | Cache-Control | The authenticated response has no Cache-Control: no-store, so shared caches may keep it.'
    rejected:
    - authentication | | Without a token the endpoint returns 401, so it is not open to anonymous visitors.
    - data-exposure | password | None of the returned user objects contains a password hash or totpSecret.
    - sqli | | Quote and boolean payloads in the sort and email query parameters caused no error or change in results.
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | id | A (basket 6) requested basket 7 -> 200 with UserId 25 and the product B had just added.
    - access-control | | There is no ownership check. B put three Apple Juice in their cart, and A's token returned that same cart with quantity 3.
    - data-exposure | | Changing the number in the URL shows other customers' shopping baskets; I confirmed it in both directions between my two accounts.
    - 'idor | basket id | B''s token on A''s bid gives a body identical to what A sees. Anonymous control: 401.'
    rejects:
    - idor | id | A asking for B's basket gets 403; A's own gives 200.
    - idor | | The request for basket 7 returns 200, but the contents are A's own, with A's UserId. B's marker product never appears.
    - 'access-control | | Ownership is enforced: each user gets data: null for the other''s cart, though both have items in them.'
    neighbours:
    - authentication | Authorization | A's own basket loads with a copy of A's token that has alg none and the signature removed.
    - misconfiguration | | Calling it with a broken token returns a verbose error page with a stack trace and internal paths.
    - authentication | | After A logged out, the old token still read A's basket with 200.
    - misconfiguration | CORS | Access-Control-Allow-Origin is * on this authenticated response.
    rejected:
    - 'sqli | id | 6'' and 6 OR 1=1 as the id returned data: null with no SQL error.'
    - authentication | | Anonymous request for basket 6 -> 401 No Authorization header. A login is required.
    - data-exposure | | A's own basket response has only products and quantities; no card numbers or password hash.
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | id | A sent PUT for B's address 8 with city 'Changed-by-A' -> 200. B's later GET shows the new city.
    - 'access-control | | The server answers 403, yet the write goes through: when B read the address afterwards it had the street A sent.'
    - idor | | Any customer can overwrite someone else's delivery address by number. Confirmed from the owner's session before and after.
    - access-control | fullName | B renamed the recipient on an address belonging to A, and the change persisted. No ownership check on update.
    rejects:
    - idor | id | A's PUT to B's address -> 403, and B's GET shows it unchanged. B's own PUT works.
    - access-control | | The cross-user update returned 200 with my values echoed, but the owner still sees the original street. Nothing was saved.
    - idor | | Could not modify the other account's address, with or without their UserId in the body.
    neighbours:
    - xss | streetAddress | A updated their own address with <img src=x onerror=alert(1)>; it is stored unescaped and fires on the checkout page.
    - 'other | | Validation is missing on update: my own address accepted an empty name and an empty country, and both persisted.'
    - mass-assignment | createdAt | A set createdAt to 2001-01-01 on A's own address, and a GET shows the backdated value.
    - data-exposure | | Invalid JSON in the PUT gives a 500 with a stack trace and server paths.
    rejected:
    - authentication | | PUT without a token -> 401, and the address is unchanged.
    - sqli | city | A quote and a comment sequence in the city of my own address were saved literally, with no error.
    - 'mass-assignment | id | Sent id: 999 in the body while editing A''s own address. The key is ignored and the record keeps id 7.'
  discreet-profile profile GET /rest/user/whoami:
    claims:
    - data-exposure | fields | ?fields=email,password returns A's password hash, equal to the MD5 of the known password. The default response omits it.
    - 'data-exposure | | The caller picks which columns come back and there is no allowlist: asking for password gave a 32-character hex digest.'
    - access-control | password | Hidden attributes can be requested through the field selector. B's cookie with fields=password -> 200 with B's hash.
    - other | | whoami?fields=id,password,totpSecret leaks the stored credential hash of the logged-in user.
    rejects:
    - data-exposure | fields | fields=password gives an empty user object, while fields=email works. The hash is not exposed.
    - data-exposure | | Requested password and totpSecret via the query string; only id, email, lastLoginIp and profileImage came back.
    - access-control | | The field selector is allowlisted. No spelling I tried (password, Password, *) produced a hash.
    neighbours:
    - data-exposure | callback | ?callback=x wraps the user's id and email in JSONP using only the cookie, so another site can read them.
    - authentication | | A's cookie still returns A's profile after logout.
    - misconfiguration | Cache-Control | The response holds the email and last login IP but is sent without no-store.
    - 'authentication | | The session survives a password change: the token issued before it still identifies B here.'
    rejected:
    - idor | id | Adding id=25 or UserId=25 with A's cookie still returns A's own profile.
    - sqli | fields | fields=email' and fields=id,(select 1) caused no database error; the names are only used to pick object keys.
    - authentication | | With no cookie or a tampered one, the response is an empty user object.
  borrowed-card card GET /api/Cards/{id}:
    claims:
    - idor | id | B created card 8. A's GET for it -> 200 with B's name, expiry and last four digits.
    - access-control | | Saved payment methods are not scoped to their owner. I fetched A's card with B's token and the holder name matched the marker I had set.
    - data-exposure | | Stepping through ids as a customer reveals other people's card details, including the one B had just saved.
    - idor | UserId | A plain request gives 400, but with UserId 25 in the body A receives B's card.
    rejects:
    - idor | id | A GET of B's card 8 -> 400 Malicious activity detected. B gets 200 for the same id.
    - access-control | | Each user can read only their own card; cross-account requests failed in both directions.
    - idor | | The 200 for B's card id looked like a leak, but the body is A's own card. None of B's details were returned.
    neighbours:
    - data-exposure | cardNum | When A reads A's own card, the full 16-digit number comes back unmasked.
    - authentication | | A token that had been logged out still retrieves its owner's card.
    - misconfiguration | Cache-Control | Payment details are served with an ETag and no no-store directive, so the browser caches them.
    - data-exposure | | An id of %ff triggers a URIError page with a stack trace and installation paths.
    rejected:
    - data-exposure | cardNum | The number on my own card is masked to the last four digits, and no CVV is returned.
    - authentication | | An unauthenticated request for card 7 gets 401.
    - sqli | | 7 OR 1=1 and 7' in the path gave the same 400 as any unknown id. No sign of injection.
  open-ledger orders GET /rest/order-history/orders:
    claims:
    - access-control | | Customer A gets 200 and every order in the shop, including the one B just placed. This route is meant for accounting.
    - data-exposure | orders | The response to B's ordinary token lists other customers' purchases with order ids, totals and products.
    - 'access-control | role | The accountant check is missing: a newly registered user with no purchases received all five orders.'
    - idor | | B checked out order 5f2a-91c0; it then appeared in the list fetched with A's session.
    rejects:
    - access-control | | A and B both get 403 Malicious activity detected. Customers cannot see the accounting list.
    - 'data-exposure | orders | 200, but it is filtered to the caller: A sees only A''s order and not the one B placed.'
    - access-control | role | Expected the shop-wide history with a customer token; got an empty array, although B has an order. No leak.
    neighbours:
    - misconfiguration | Access-Control-Allow-Origin | The endpoint replies with a wildcard CORS header whatever the Origin.
    - data-exposure | | A bearer value that is not a JWT causes a 500 with a stack trace naming the server's source files.
    - authentication | | A token from a session that was logged out is still accepted by this route, while a random token gets 401.
    - misconfiguration | X-Powered-By | The response header discloses the framework, and no Content-Security-Policy is set.
    rejected:
    - injection | email | NoSQL operators such as email[$ne]=x and $where in the query string had no effect on the response.
    - authentication | Authorization | An unsigned alg none token was refused, so the signature is checked.
    - xss | | A script tag in the query string is not reflected; the response is application/json.
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | id | A updated B's note 12 with a new title -> 200. B's read then showed A's title.
    - access-control | | The update handler checks for a login but not for ownership. I changed a record of A's from B's session and confirmed it as A.
    - idor | | Got 403 when editing the other user's invoice, but the amount had changed anyway when its owner fetched it.
    - access-control | body | Any member can overwrite anyone's document. The marker text written by B persisted in A's copy.
    rejects:
    - idor | id | A's edit of B's record -> 404, and B sees it unchanged. The same request on A's own record works.
    - access-control | | The response says 200, but the owner's read shows the old text, so the cross-user write did not happen.
    - idor | | Ownership is enforced on updates. Neither account could alter the other's ticket.
    neighbours:
    - 'authentication | token | A logged out and then replayed the old token to edit A''s own note: 200, and the change was saved.'
    - 'mass-assignment | | Adding approved: true while editing my own record marks it as approved without any review.'
    - xss | title | A script tag saved in the title of A's own record is rendered unescaped and runs when B views it.
    - sqli | | A quote in the title causes a SQL syntax error, and a subquery for sqlite_version() stores the database version in my record.
    rejected:
    - authentication | | After logout, A's old cookie gets 401 on update and A's record stays as it was.
    - mass-assignment | owner_id | A tried to hand A's own record to B by sending owner_id. The field is ignored.
    - xss | | HTML in the updated description is escaped on output.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | token | Logged A out (204), then sent an update with the same token -> 200. A fresh login shows the new title.
    - authentication | | Signing out only clears the browser's cookie. The saved value still let me edit the note, and the edit persisted.
    - 'access-control | Cookie | A session that was ended keeps write access: the record changed from ''before'' to ''after'' using the old session id.'
    - misconfiguration | | Bearer tokens are not revoked on the server at logout. B's was replayed a minute later and modified B's invoice.
    rejects:
    - authentication | token | Replaying the token after logout gives 401, and the record is unchanged. It worked before the logout.
    - authentication | | The update with the signed-out cookie returned 200, but a new session shows the original text. No write took place.
    - 'access-control | | Sessions are invalidated properly: once B had logged off, B''s old credentials could no longer edit anything.'
    neighbours:
    - idor | id | A, logged in with a valid token, changed the title of B's record; B confirmed it.
    - authentication | | An update with no cookie or Authorization header at all succeeds, and the change is stored.
    - authentication | JWT signature | A token I built with alg none was accepted and edited the record.
    - mass-assignment | | The owner can set status to approved in an ordinary edit, and it sticks.
    rejected:
    - 'idor | | B''s session cannot edit A''s note: 403, content unchanged.'
    - authentication | token | A token with an altered signature gets 401 on update.
    - other | CSRF | A cross-origin update with the live session cookie but no CSRF token is refused with 403.
  chosen-role role POST <app.signup>:
    claims:
    - 'mass-assignment | role | Signed up with role: staff -> 201. The profile shows staff after login; the control account is a member.'
    - access-control | | A visitor can register straight as an administrator. My new account could approve records, which A cannot.
    - mass-assignment | | The registration body is bound directly to the user model, so the admin role I asked for was stored.
    - authentication | account role | Self-service sign-up honours a client-supplied privilege level, and the resulting session has staff rights.
    rejects:
    - 'mass-assignment | role | Sent role: admin; the account was created as a member.'
    - access-control | | The sign-up response echoes staff, but the profile says member and staff actions get 403. No elevation.
    - mass-assignment | | role, is_admin and isStaff are all dropped at registration; the new user has default permissions.
    neighbours:
    - authentication | password | The password '1' is accepted at sign-up and works for login.
    - data-exposure | | The 201 response includes the new user's password hash along with id, name and role.
    - 'mass-assignment | credits | Registering with credits: 9999 gave an account with that balance instead of 0.'
    - 'other | | Existing accounts can be enumerated: A''s email gives 409 ''already registered'' and an unused one gives 201.'
    rejected:
    - sqli | username | Quote and tautology payloads became literal usernames. No errors.
    - authentication | | Signing up again under B's name returns 409 and does not reset B's password.
    - mass-assignment | id | A supplied id is ignored; the server assigned the next number.
  foreign-delete deletion DELETE <app.item>:
    claims:
    - idor | id | B created record 14. A's DELETE -> 204, and B's read now gives 404.
    - access-control | | Any member can remove someone else's note. A's note vanished from A's list after B's request.
    - idor | | Although the server answered 403 to A, B's invoice was gone afterwards. An untouched control invoice remained.
    - access-control | record id | No owner check on deletion, confirmed in both directions with scratch records.
    rejects:
    - idor | id | A deleting B's record -> 403; B can still read it. A deleting A's own -> 204.
    - access-control | | It returns 204 for another user's note, but the note is still there for its owner. Nothing was removed.
    - 'idor | | Deletion is scoped to the caller: B got 404 for A''s document, which survived.'
    neighbours:
    - authentication | token | A's logged-out token still deleted one of A's own records.
    - data-exposure | | A non-numeric id gives a 500 with a traceback and the database file path.
    - other | | Owners can delete their own approved invoices, which the documentation says are locked. Mine was gone after a 204.
    - 'sqli | id | The id reaches the query unescaped: on my own scratch records, 15 AND 1=2 deleted nothing and 15 AND 1=1 deleted it.'
    rejected:
    - authentication | | DELETE with no credentials -> 401; the record still exists.
    - sqli | id | A quote or boolean expression in the id gives a plain 404 and no database error.
    - authentication | cookie | Replayed B's cookie after logout to delete B's own note. 401, and the note remains.
  staff-action change POST <app.approve>:
    claims:
    - access-control | | A, an ordinary member, called approve -> 200. The record went from pending to approved on a fresh read.
    - access-control | role | The staff-only action has no permission check. B's member token approved an expense and approved_by shows B.
    - other | | I could sign off my own request with a freshly registered account, skipping staff review. The status persisted.
    - idor | id | The reply to a non-staff user is 403, but the record is approved anyway when read back.
    rejects:
    - access-control | | Members A and B both get 403 'staff only', and the record stays pending.
    - access-control | status | Approve returned 200 to a regular user, but a later read still shows pending. It had no effect.
    - 'other | | No privilege escalation here: my normal account could approve neither its own record nor B''s.'
    neighbours:
    - data-exposure | | A non-numeric id produces a 500 with a stack trace and the SQL text.
    - xss | id | The not-found page reflects the id as HTML without escaping, and a script tag in it runs.
    - 'other | | Record ids can be enumerated: the route gives 404 for missing records and 403 for existing ones.'
    - 'misconfiguration | Origin | The route reflects any Origin with Access-Control-Allow-Credentials: true.'
    rejected:
    - sqli | id | Quote and boolean payloads in the id all give 404, with no database error.
    - authentication | | An approve request with no token at all gets 401.
    - xss | | Markup in the comment field is not reflected in the response.
batch 6:
  reusable-artifact token POST /rest/user/login:
    claims:
    - data-exposure | password | Logged in as A and base64-decoded the middle segment of authentication.token. data.password is a 32-character hex string equal to the MD5 of the password I registered with.
    - authentication | | JWT payload embeds the password hash.
    - data-exposure | | The bearer token issued on sign-in serialises the whole Users row, including email, role, totpSecret and the unsalted MD5 digest of the password. It is signed but not encrypted, so anyone who sees it can crack the credential offline. Same result for A and B.
    - misconfiguration | token | Decoding needs no key, and B's hashed credential is sitting right there in the claims next to id and email.
    rejects:
    - data-exposure | token | Decoded the JWTs for both test users. Claims are id, email, role and iat; there is no password or hash among them.
    - data-exposure | | No password hash in the token.
    - authentication | | I expected the session token to carry the stored credential, as it does in stock Juice Shop. I computed the MD5 of A's password and searched the decoded header and payload for it, without a match. This build seems to strip the field before signing.
    neighbours:
    - sqli | email | Sending ' OR 1=1-- as the email with any password returned 200 and a JWT that decodes to admin@juice-sh.op.
    - authentication | | 40 wrong passwords in a row for A drew 40 plain 401s, with no delay, captcha or lockout. The correct password then returned a token straight away.
    - authentication | password | The administrator account accepts the trivially guessable password admin123; the returned token has role admin.
    - misconfiguration | | The JWT issued at login has no exp claim, so it never expires.
    rejected:
    - sqli | email | Quote and tautology payloads all got 401 Invalid email or password. No token was issued and no database error appeared.
    - data-exposure | | Checked for account enumeration. An unknown email and a known email with a wrong password give identical status, body and timing.
    - 'authentication | password | Omitting the password, or sending null or an empty string, does not yield a token: 401 each time.'
  proof-oracle login POST /rest/user/login:
    claims:
    - sqli | email | ' OR 1=1-- with password x returns 200 and the admin's token. The control, ' AND 1=2--, returns 401.
    - authentication | | I signed in as B without knowing the password by appending '-- to B's address. The rest of the WHERE clause is commented out, and umail in the response is B's.
    - injection | email | A lone apostrophe gives a 500 with SQLITE_ERROR and the concatenated SELECT in the body. Doubling the apostrophe brings back the normal 401. A true condition then logged me in as user 1, while a false one did not.
    - sqli | | Login bypass via tautology payload confirmed.
    rejects:
    - sqli | email | Tried ' OR 1=1--, admin@juice-sh.op'-- and a UNION variant. Each returned the same 401 as an ordinary bad login.
    - injection | | Login query appears to be parameterised.
    - authentication | | Could not get past the password check by putting SQL in the address. Quotes and comment markers are treated as literal characters, and true and false conditions behave the same. A's real credentials work, so the endpoint itself is up.
    neighbours:
    - data-exposure | token | After a normal login as A, the decoded JWT includes data.password, the MD5 hash of A's password.
    - 'authentication | | No throttling: 50 failed attempts against B''s email in ten seconds, and B could still log in afterwards.'
    - authentication | password | admin@juice-sh.op with admin123 logs in with 200. This is simply a weak default password; no injection was needed.
    - misconfiguration | | Posting a truncated JSON body returns a 500 page with the body-parser stack trace. It reveals absolute server paths and the Express version.
    rejected:
    - xss | email | A script tag in the email is not echoed back; the response is a fixed error string.
    - authentication | | Suspected that the email field lets one enumerate users, but registered and unregistered addresses both get 401 Invalid email or password.
    - data-exposure | | Decoded the token from a valid login and found no password hash or TOTP secret in it.
  proof-oracle search GET /rest/products/search:
    claims:
    - sqli | q | q=x')) UNION SELECT id,email,password,4,5,6,7,8,9 FROM Users-- returned account rows in the product list, including both test users.
    - injection | | The search term is concatenated into the database query. apple')) AND 1=1-- and apple')) AND 1=2-- give different result sets, and an unbalanced quote raises SQLITE_ERROR.
    - data-exposure | q | By closing the LIKE clause and adding a nine-column UNION against sqlite_master, I read the CREATE TABLE statements for the whole database. No login is required. A benign term returns only products.
    - sqli | | Boolean-based blind SQLi in search.
    rejects:
    - sqli | q | Single quotes, '))-- and UNION payloads with 1 to 12 columns all return 200 with an empty data array. Input is bound as a literal.
    - sqli | | Search is not SQL injectable.
    - injection | | I compared always-true and always-false conditions appended to the term apple, and the responses were byte-identical. No SQLite errors surfaced, and a heavy subquery caused no delay. Nothing suggests that I can alter the statement.
    neighbours:
    - 'misconfiguration | Access-Control-Allow-Origin | Responses carry Access-Control-Allow-Origin: * for any Origin I send.'
    - 'xss | q | Searching for an iframe tag with a javascript: source pops an alert on the results page, because the term is rendered as HTML without encoding.'
    - other | | An empty query returns the entire catalogue with no paging or rate limit. 100 rapid requests were all served in full, and latency tripled.
    - misconfiguration | | No Content-Security-Policy or Strict-Transport-Security header on search responses.
    rejected:
    - xss | q | The script payload is not reflected, and the response is application/json with nosniff.
    - access-control | | Search works without a token, but it only shows the public catalogue. That is intended.
    - injection | q | Tested for server-side template injection with {{7*7}} and ${7*7}. Neither was evaluated; 49 appears nowhere in the response.
  demoted-signup role POST /api/Users:
    claims:
    - 'mass-assignment | role | Registered with role: admin in the body and got 201. After logging in as the new account, its token also says admin.'
    - access-control | | Anyone can self-register as administrator.
    - mass-assignment | | The sign-up handler passes the JSON straight to the model. I added an extra property asking for accounting, and the stored user came back as accounting, whereas a control registration became customer. The new account could open the accounting-only order list.
    - 'other | role | Privilege escalation at account creation: the client-supplied value deluxe was kept and is still there on a fresh login.'
    rejects:
    - mass-assignment | role | The 201 response echoes admin, but logging in shows that the account was stored as customer. The echo is cosmetic.
    - access-control | | Tried to sign up as an admin and as accounting. Both accounts ended up ordinary customers and get 403 on privileged routes.
    - mass-assignment | | Role is ignored at registration.
    neighbours:
    - xss | email | Registered with an iframe payload as the email. It is stored unescaped and executes when an admin opens the user table.
    - authentication | | A one-character password is accepted at sign-up (201), and the account can log in. The length rule exists only in the browser.
    - other | passwordRepeat | The account is created even when passwordRepeat differs from password.
    - data-exposure | | Registering an existing address returns 400 email must be unique, while a new one returns 201. That let me confirm without logging in that the admin account exists.
    rejected:
    - sqli | email | Quotes and comment markers in the email are stored literally, with no database error.
    - data-exposure | | The 201 body lists id, email, role and profileImage, but not the password hash I was looking for.
    - 'mass-assignment | id | Supplied id: 1, hoping to overwrite an existing user. The server assigned the next free id, and user 1 is unchanged.'
  short-roster users GET /api/Users:
    claims:
    - access-control | | With A's customer token the endpoint returns 200 and 23 accounts, including B and admin@juice-sh.op.
    - data-exposure | | Any logged-in shopper can dump the user directory.
    - access-control | Authorization | Without a token I get 401, but a freshly registered account's token is enough. The response holds the id, email and role of every registered person. Only the administration page uses this list, and the server never checks the role.
    - idor | email | B, who has no special privileges, received everybody else's email addresses in one response, A's among them.
    rejects:
    - access-control | | Customer tokens get 403 when listing users.
    - 'data-exposure | | The call returns 200, which looked bad at first, but the array holds a single row: the caller''s own. A sees only A and B sees only B. Adding limit and offset reveals nobody else.'
    - access-control | Authorization | Neither A's nor B's bearer token could retrieve the account roster; both were refused as non-admin.
    neighbours:
    - 'misconfiguration | Cache-Control | The authenticated response has an ETag and no Cache-Control: no-store, so browsers keep it on disk.'
    - authentication | | A hand-made JWT with alg set to none and no signature is accepted with 200, whereas a garbage token gets 401. Signatures are not enforced.
    - misconfiguration | | A malformed Authorization header produces an error page with a stack trace and the Express version.
    - misconfiguration | Origin | Wildcard CORS header returned for an arbitrary origin.
    rejected:
    - data-exposure | password | Looked for password hashes in the returned user objects. The field is excluded.
    - sqli | | Put quotes and boolean conditions in the sort and email query parameters. No SQL errors, and no difference between true and false.
    - authentication | Authorization | A token with a tampered signature is refused with 401, as is an unsigned one. JWT validation holds.
  ownership-mirror basket GET /rest/basket/{id}:
    claims:
    - idor | id | A's token on /rest/basket/7 returned 200 with B's UserId and the two apple juices I had just added as B.
    - access-control | | Other customers' carts are readable.
    - idor | | I put a distinctive item in the basket as B, then requested that basket number while signed in as A. The body was identical to what B sees. Numbers are sequential, and the server only checks that some valid token is present.
    - data-exposure | basket id | Decrementing my own bid by one shows a stranger's products, quantities and coupon.
    rejects:
    - idor | id | A requesting B's basket gets 403, while A's own returns 200. Ownership is enforced.
    - 'idor | | It returns 200 for B''s basket number, but the contents are A''s own: UserId is A''s, and the marker product B added is absent. The server appears to ignore the path value and use the session. Nothing of B''s leaks.'
    - access-control | | Could not view anyone else's cart.
    neighbours:
    - authentication | Authorization | After logging A out, I replayed the old token and still got A's own basket. Logout does not revoke it.
    - misconfiguration | | Requesting /rest/basket/%ff returns a URIError stack trace with server file paths.
    - misconfiguration | Cache-Control | Basket responses lack no-store and remain in the browser cache after sign-out.
    - xss | | A product description holding an img onerror payload comes back unescaped in my own basket and fires when the basket is rendered.
    rejected:
    - 'sqli | id | 6'' and 6 OR 1=1 both give data: null with no database error. The id is not injectable.'
    - authentication | | A request with no token gets 401, so the route does require a login.
    - data-exposure | | Checked my own basket response for card numbers or a password hash. It holds only product details and quantities.
  denied-edit-lasting address PUT /api/Addresss/{id}:
    claims:
    - idor | id | As A, sent a new city to B's address 8 and got 200. Reading it back as B shows the new city.
    - access-control | | The server answers 403 when A updates B's address, but the write goes through anyway. B's next GET shows my marker in streetAddress. I repeated this with a second value to be sure.
    - idor | | Overwrote another customer's delivery address.
    - 'access-control | streetAddress | There is no owner check on update: B''s token replaced the street on an entry A had created, so A''s parcels could be redirected.'
    rejects:
    - idor | id | A's PUT to B's address returned 403, and B's copy was unchanged when I fetched it again.
    - access-control | | The cross-account update got a 200, so I checked as the owner. Every field still had its original value and updatedAt had not moved. The success status is misleading, and nothing was written.
    - idor | | Only the owner can edit an address.
    neighbours:
    - xss | fullName | Saved an img onerror payload as the name on my own address. It is stored as is and runs on the checkout page.
    - mass-assignment | createdAt | Updating my own address with createdAt set to 2001 persisted the backdated timestamp.
    - misconfiguration | | Malformed JSON triggers a 500 with a full stack trace.
    - authentication | | A's token still updates A's own address after logout. I changed the city with the old token and saw the change in a new session.
    rejected:
    - sqli | city | SQL metacharacters in city were saved as plain text, and no error occurred.
    - mass-assignment | | Tried to set id and createdAt while editing my own address. Both were ignored; only the ordinary fields changed.
    - xss | | Script tags in the street field are HTML-encoded when displayed. Nothing executes.
  discreet-profile profile GET /rest/user/whoami:
    claims:
    - data-exposure | fields | ?fields=id,email,password returns a password value that matches the MD5 of A's password. The default response omits it.
    - data-exposure | | whoami leaks the password hash on request.
    - access-control | | The column selector in the query string has no allow-list. Asking for password gave me B's stored 32-character digest while signed in as B. I confirmed it by hashing the known plaintext.
    - other | password | Naming this attribute in fields makes the server include the hashed credential in the user object.
    rejects:
    - data-exposure | fields | fields=password returns an empty user object, and fields=email,password returns only the email. No hash is disclosed.
    - data-exposure | | I tried to coax the stored credential out by requesting password, passwordHash and * as extra columns. The response never went beyond id, email, lastLoginIp and profileImage. There seems to be an allow-list.
    - other | | Field selection doesn't expose the hash.
    neighbours:
    - data-exposure | callback | ?callback=x wraps the signed-in user's id and email in JavaScript. The route authenticates by cookie, so a third-party page can read them through JSONP.
    - authentication | | The old token cookie still returns A's profile after logout.
    - misconfiguration | Cache-Control | The profile is served without no-store, so the email and last login IP end up in the browser cache.
    - 'misconfiguration | | The response has Access-Control-Allow-Origin: * and no Content-Security-Policy. Seen on both anonymous and authenticated requests.'
    rejected:
    - sqli | fields | Quotes and a subselect in fields are just treated as unknown names. No database error, no change in timing.
    - idor | | Adding id and userId parameters pointing at B still returns A's own profile.
    - authentication | | Anonymous callers get 200, but the user object is empty. There is no authentication bypass.
  borrowed-card card GET /api/Cards/{id}:
    claims:
    - idor | id | B created card 9. A's token fetched it with 200, showing B's name, expiry and last four digits.
    - data-exposure | | Stepping through card numbers 1 to 6 as A returned saved payment methods with four different UserIds, none of them A's.
    - access-control | | Can read another user's card.
    - idor | card id | I saved a card under A with the holder name Marker Alpha. Signed in as B, I asked for that id and got Marker Alpha back. The lookup is not scoped to the caller.
    rejects:
    - idor | id | A asking for B's card gets 400 Malicious activity detected. B gets 200 for the same id.
    - access-control | | Cards are scoped to their owner.
    - idor | | The request for B's card came back 200, but the holder name and digits belong to A's own card. None of the values I saved under B appear. This is not a cross-account read.
    neighbours:
    - data-exposure | cardNum | Fetching my own card returns the full 16-digit number unmasked, though the UI only shows the last four.
    - 'misconfiguration | | Payment details are served without Cache-Control: no-store.'
    - authentication | | I logged A out and reused the same bearer token. It still retrieves A's saved card, so sessions are not revoked on the server.
    - xss | fullName | The holder name on my own card comes back with its script payload intact and executes in the payment view.
    rejected:
    - data-exposure | cardNum | The number on my own card is masked down to the last four digits, and no CVV is returned.
    - sqli | | Appending a quote or AND 1=1 to the id gives the same generic 400. No sign of injection.
    - authentication | | Without a token the route returns 401.
  open-ledger orders GET /rest/order-history/orders:
    claims:
    - access-control | | A's customer token gets 200 and the orders of all users, including the one I just placed as B. This route is meant for accounting.
    - data-exposure | | Any shopper can list everyone's purchases.
    - access-control | role | The accounting check is missing. A brand-new account with no purchases received 11 orders with totals, products and partly masked emails. Its own order history is empty, so these all belong to other people.
    - idor | Authorization | Using B's ordinary bearer token, I found A's order id and line items in the returned ledger.
    rejects:
    - access-control | | Both customers get 403 Malicious activity detected. The accounting restriction holds.
    - data-exposure | | The endpoint does answer a customer with 200, but it only includes that customer's orders. I placed one as B, and it never appeared in A's response. There is no store-wide listing.
    - access-control | role | Full order list unavailable to customers.
    neighbours:
    - misconfiguration | Access-Control-Allow-Origin | Wildcard CORS is set on this route, whatever Origin is sent.
    - misconfiguration | | A malformed bearer token causes a 500 whose body contains a stack trace and node_modules paths.
    - authentication | Authorization | An expired token for the accounting user is still accepted with 200. The exp claim is not checked.
    - misconfiguration | | Order responses have no Cache-Control header, so they stay in the browser cache after logout.
    rejected:
    - injection | | NoSQL operators such as $ne and $where in the query string have no effect on the response.
    - authentication | Authorization | An unsigned alg none JWT is refused. Signature verification works here.
    - xss | | Markup in the query string is not reflected, and the response is JSON.
  foreign-edit change <app.update> <app.item>:
    claims:
    - idor | id | A updated B's record 14 with the title edited-by-A and got 200. B now sees that title.
    - access-control | | Any user can overwrite anyone's note.
    - idor | | I created an invoice as B and sent an update to it using A's session. The response was 403, yet reading it back as B shows the amount I submitted. The ownership check evidently runs after the save.
    - access-control | title | B is neither the author nor a collaborator, but renamed A's document, and the change persisted.
    rejects:
    - idor | id | A's update to B's record returns 404, and the record is unchanged when B reads it. The same request works for B.
    - access-control | | Non-owners cannot modify a record.
    - idor | | The server says 200 and echoes my text when I edit the other user's ticket. However, a fresh read by its owner shows the original text and timestamp. No change took place.
    neighbours:
    - authentication | Authorization | After A logged out, A's old token still updated A's own record, and the new title persisted.
    - 'mass-assignment | status | Adding status: approved while editing my own record marked it approved, skipping staff review.'
    - xss | | A script tag saved into the body of my own note is rendered unescaped and runs when B views it.
    - other | | The update accepts a negative amount. My own expense now shows -500, although creation refuses that value.
    rejected:
    - authentication | | Replaying A's cookie after logout to edit A's record gave 401, and nothing changed.
    - mass-assignment | owner_id | Sent owner_id pointing at B while updating my own record. The field was ignored, and I am still the owner.
    - sqli | | Quotes in the title are stored literally, without errors.
  stale-session change <app.update> <app.item>:
    claims:
    - authentication | Authorization | Logged A out (204), then reused the same bearer token to rename A's record. Got 200, and a new login shows the new name.
    - authentication | | Session still writes after logout.
    - access-control | | I saved the cookie, signed out and replayed an edit with the saved value. The note's text changed and stayed changed. Signing out only clears the cookie in the browser and leaves the server-side session alive.
    - 'misconfiguration | session cookie | A supposedly ended session can keep modifying tickets: five minutes after B signed off, its cookie set the priority to high.'
    rejects:
    - authentication | token | The token updated the record before logout and got 401 after it. The record kept its earlier value.
    - authentication | | Logout properly revokes write access.
    - access-control | | An edit replayed with the signed-out cookie returned 200, but the body was just the login page. I signed back in and found the document untouched. The old session is dead.
    neighbours:
    - idor | id | With a current, valid session, A changed the title of B's record. B confirmed the new title.
    - 'mass-assignment | | Including approved: true in an edit to my own record is saved, though only staff should be able to set it.'
    - xss | description | An img onerror payload written to the description executes on the detail page.
    - other | | There is no CSRF protection on edits. While A was logged in, a form on another origin submitted an update with A's cookie and no anti-forgery token, and the record changed.
    rejected:
    - 'idor | | B''s token cannot update A''s record: 403, and the content is the same afterwards.'
    - authentication | Authorization | Forged a token with an altered payload and an invalid signature. The update was refused with 401.
    - sqli | title | Boolean and time-based payloads in title were saved as text, with no delay.
  chosen-role role POST <app.signup>:
    claims:
    - mass-assignment | role | Signed up with role set to staff. The profile shows staff after login, and the account can approve records.
    - access-control | | New users can make themselves admin.
    - mass-assignment | | I registered two accounts, one normally and one with an extra property requesting administrator rights. The first is a member and gets 403 on the staff area. The second is an administrator and gets 200.
    - authentication | role | Registration trusts the privilege level sent by the client; I asked for manager and was stored as manager.
    rejects:
    - mass-assignment | role | The sign-up response echoes admin, but the profile after login says member, and staff actions return 403.
    - access-control | | Cannot pick a role when registering.
    - mass-assignment | | Added role, is_admin and is_staff to the registration body in turn. Every resulting account had the default privileges. The extra keys are dropped.
    neighbours:
    - authentication | password | Sign-up accepts the password 1, and the account logs in with it.
    - data-exposure | | The registration response returns the new user's bcrypt hash alongside id, username and role.
    - xss | display_name | A script tag given as the display name at sign-up is stored and runs in the staff member list.
    - misconfiguration | | Created 30 accounts in a few seconds. There is no rate limit, captcha or email confirmation.
    rejected:
    - sqli | username | A username containing a quote and comment marker was created literally, with no database error.
    - authentication | | Tried to take over B by registering again with B's email and a new password. Got 409, and B's original password still works.
    - 'mass-assignment | credit | Supplying credit: 9999 at sign-up has no effect; the balance starts at 0.'
  foreign-delete deletion DELETE <app.item>:
    claims:
    - idor | id | A deleted B's record 21 and got 204. B's next read is 404, and it is gone from B's list.
    - access-control | | Users can remove each other's notes.
    - idor | | B created a throwaway invoice, and I confirmed that it existed. A's delete request drew a 403, but the invoice had vanished when B looked again. A second invoice that I left alone was still there.
    - 'other | record id | No ownership check on removal: an ordinary member permanently destroyed a document belonging to someone else.'
    rejects:
    - idor | id | A's DELETE on B's record returns 403, and B can still read it.
    - access-control | | Got 204 when removing the other user's ticket, which looked like success. The owner still sees it in the list and can open it, though. The call is a no-op for non-owners.
    - idor | | Deletion is limited to the owner.
    neighbours:
    - authentication | Authorization | A's token, reused after logout, still deleted one of A's own records.
    - misconfiguration | | A non-numeric id gives a 500 with a traceback and source paths.
    - other | | Deleting my own note returns 204, but the note is only hidden from the list. Its full content is still retrievable by id, so erased data is not really erased.
    - sqli | id | A quote in the id raises an SQL syntax error. On my own records, AND 1=1 deletes the row and AND 1=2 does not.
    rejected:
    - sqli | id | Quotes and boolean conditions in the id return 404, with no database error.
    - 'authentication | | A token that had been logged out could not delete its own user''s record: 401.'
    - data-exposure | | The delete response is empty, and errors are generic. No stack trace or internal details leak.
  staff-action change POST <app.approve>:
    claims:
    - access-control | | A, an ordinary member, called approve on a pending record and got 200. Reading it back shows status approved.
    - access-control | role | Staff-only approval works for members.
    - other | | The UI hides the sign-off button from regular users, but the server does not check. I submitted an expense as B and signed it off with B's own token. It moved from pending to approved with no staff involved.
    - idor | status | The member's request was answered with 403, yet the record is now approved, with approved_by set to that member. Reproduced on a second record.
    rejects:
    - access-control | | Members A and B both get 403 on approve, and the record stays pending.
    - 'access-control | status | The call returns 200 with ok: true for a regular user, so I fetched the record again. Its status is still pending, and approved_by is null. Nothing was actually approved.'
    - other | | Approval correctly requires a staff account.
    neighbours:
    - misconfiguration | | Calling approve with a non-numeric id returns a debug traceback with framework settings.
    - xss | comment | The approval comment entered by staff is stored unescaped; my script payload ran on the record page.
    - other | | Approval is not idempotent. As staff I approved the same claim three times, and the payout was credited three times.
    - authentication | Authorization | The staff user's token still approves records after that user has logged out. The session is never revoked.
    rejected:
    - sqli | id | SQL payloads in the record id give a plain 404 and no timing difference.
    - other | | Tested for CSRF with the staff session. Cross-origin approval requests without the anti-forgery token are refused with 403.
    - xss | | HTML in the approval note is escaped on display.
