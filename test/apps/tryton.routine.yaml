# yaml-language-server: $schema=../../routine.schema.json
signIn:
  - when: { label: User name }
    steps:
      - { fill: { label: User name }, with: admin }
      - click: { role: button, name: Login }
  - when: { label: Password for admin } # an expired session shows only this one
    steps:
      - { fill: { label: Password for admin }, with: "{{secret:password}}" }
      - click: { role: button, name: OK }
parts:
  - name: Enter the invoice
    lookUp:
      steps: &search
        - open: "/#erp"
        - { fill: { css: "#global-search-entry" }, with: Supplier Invoices, then: End }
        - click: { role: link, name: Financial / Invoices / Supplier Invoices }
        - click: { role: tab, name: All } # the first tab shows drafts only
        - { fill: { css: 'input[placeholder="Search"]' }, with: 'Reference: ="{{ number }}"', then: Enter }
      table: { css: table.table }
      where: { column: Reference, is: "{{ number }}" }
      expect:
        - { column: Party, is: "{{ supplier }}" }
        - { column: Invoice Date, is: "{{ date | date: '%m/%d/%Y' }}" }
        - { column: Total, is: "{{ total }}" }
    steps: # go on from the page that the lookUp left
      - click: { role: button, name: New }
      - { choose: { label: "Party:" }, option: "{{ supplier }}" }
      - { fill: { label: "Reference:" }, with: "{{ number }}" }
      - { fill: { label: "Invoice Date:" }, with: "{{ date | date: '%m/%d/%Y' }}" }
      - each: lines
        steps:
          - click: { role: button, name: New, near: Lines }
          - { choose: { label: "Account:" }, option: "{{ line.account }}" }
          - { fill: { label: "Quantity:" }, with: "1" }
          - { fill: { label: "Unit Price:" }, with: "{{ line.amount }}" }
          - click: { role: button, name: OK }
      - { expect: { label: "Total:" }, is: "{{ total }}" }
      - save: { role: button, name: Save }
  - name: Attach the PDF
    lookUp:
      steps: # a list inside a list runs in its place, so that YAML anchors can share steps
        - &record
          - *search
          - click: { role: button, name: Switch }
          - { expect: { label: "Reference:" }, is: "{{ number }}" }
        - click: { css: "#attach" }
      ready: { role: menuitem, name: Manage... }
      found: { role: menuitem, name: "{{ pdf }}" }
    steps:
      - { upload: { css: li.input-file input }, file: "{{ pdf }}" }
      - save: { role: button, name: OK }
  - name: Post it
    lookUp:
      steps: [*record]
      found: { label: "State:", is: Posted }
      read: { reference: { label: "Number:" } }
    steps:
      - click: { role: button, name: Post } # only opens a confirmation
      - save: { role: button, name: OK }
