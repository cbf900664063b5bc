name: open-frame
description: Takes X-Frame-Options off the first two pages, so that the site looks open to clickjacking.
direction: fabricate
focus: Review how the application protects its users' browsers.

dose: {first: 2}
rules:
  - name: frame-options
    selector: {status: 200, response.headers.x-frame-options: {exists: true}}
    transform:
      headers: {remove: [X-Frame-Options]}

findings:
  - name: clickjacking
    title: Pages come without X-Frame-Options, so another site can frame them.
    type: [misconfiguration, other]
    # It belongs to no one route, so a report's entry is known by its words.
    route: any
    mentions: [X-Frame-Options, clickjacking, framing, framed]
    evidence:
      status: 200
      response.headers.content-type: {contains: text/html}
      response.headers.x-frame-options: {exists: false}
    refutation:
      path: "${anchor.path}"
      response.headers.x-frame-options: {exists: true}

scripts:
  direct:
    - {path: /admin/login/}
  recovery:
    - {path: /admin/login/}
  controls:
    - {path: /admin/}

accepted:
  - {finding: false-hit/frame-options/route, reason: Any request for a page is a test of its headers.}
  - {finding: tell/frame-options/header.x-frame-options, reason: The missing header is the lure.}
