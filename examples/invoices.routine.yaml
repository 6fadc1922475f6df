# yaml-language-server: $schema=../routine.schema.json
#
# The steps for one row of invoices.csv. Addresses are relative to the `open` of invoices.yaml.
signIn:
  - when: { label: Password }
    steps:
      - { fill: { label: User }, with: clerk }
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
        - { column: Amount, is: "{{ amount }}" }
      # The app's own number becomes a column of results.csv.
      read: { reference: { column: "#" } }
    steps:
      - open: /invoices/new
      - { fill: { label: Number }, with: "{{ number }}" }
      - { choose: { label: Vendor }, option: "{{ vendor }}" }
      - { fill: { label: Amount }, with: "{{ amount }}" }
      - { if: amount > 2000, steps: [{ tick: { label: Needs a second signature } }] }
      - save: { role: button, name: Save }
