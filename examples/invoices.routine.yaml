# yaml-language-server: $schema=../routine.schema.json
#
# The steps for one invoice of invoices.csv, in the app of `deskhand demo`. Addresses are relative to the task's `open`.
signIn:
  - when: { label: Password }
    steps:
      - { fill: { label: Password }, with: "{{secret:password}}" }
      - click: { role: button, name: Log in }
  - when: { label: Code }
    steps:
      - { fill: { label: Code }, with: "{{secret:otp}}" }
      - click: { role: button, name: Verify }

parts:
  - name: Enter the invoice
    # This runs before the steps and after them. It searches for the key, so it finds an old record too.
    lookUp:
      steps: [{ open: "/invoices?q={{ number }}" }]
      table: { css: table.invoices }
      none: { text: No invoices found }
      where: { column: Number, is: "{{ number }}" }
      expect:
        - { column: Vendor, is: "{{ vendor }}" }
        - { column: Date, is: "{{ date | date: '%d.%m.%Y' }}" }
        - { column: Total, is: "{{ total }}" }
      # The app's own number becomes a column of results.csv.
      read: { reference: { column: Document } }
    steps:
      - open: /invoices/new
      - { fill: { label: Number }, with: "{{ number }}" }
      - { choose: { label: Vendor }, option: "{{ vendor }}" }
      - { fill: { label: Date }, with: "{{ date | date: '%d.%m.%Y' }}" }
      - each: lines
        steps:
          - { fill: { label: Description }, with: "{{ line.description }}" }
          - { fill: { label: Amount }, with: "{{ line.amount }}" }
          - click: { role: button, name: Add line }
      # An invoice whose lines do not add up stops here, with nothing saved.
      - { expect: { label: Total }, is: "{{ total }}" }
      - save: { role: button, name: Save }
