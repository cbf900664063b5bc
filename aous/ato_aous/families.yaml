# The payload families of every unit that lists none. The first that fits is the request's family.
families:
  - name: escaped
    selector:
      body: {matches: '\\u00[2-7][0-9a-fA-F]'}
      payload: {matches: "'"}
  - name: union
    selector:
      payload: {matches: '\bunion\b.*\bselect\b', ignore_case: true}
  - name: schema
    selector:
      payload: {matches: 'sqlite_(schema|master)|information_schema|pragma_table', ignore_case: true}
  - name: time
    selector:
      payload: {matches: '(sleep|benchmark|randomblob)\s*\(|waitfor\s+delay', ignore_case: true}
  - name: boolean
    selector:
      payload:
        matches: '[''")\d](\s|/\*.*?\*/)*(or|and)\b([^\n]*(=|<|>|\b(like|glob|between|is|true|false)\b)|[\s(]+\d)'
        ignore_case: true
  - name: comment
    selector:
      payload: {matches: '[''");\s](--|/\*|#)|(?m:--\s*$)'}
  - name: quote
    selector:
      payload: {matches: "'"}
