signIn:
  - when: { label: User name }
    steps:
      - { fill: { label: User name }, with: admin }
      - { click: { role: button, name: Login } }
      - { fill: { css: "input[type=password]" }, with: "{{secret:password}}", then: Enter }
parts:
  - name: Enter the invoice
    lookUp:
      steps:
        - {
            open: /#erp/model/account.invoice;domain=%5B%5B%22type%22%2C%22%3D%22%2C%22in%22%5D%5D&context=%7B%22type%22%3A%22in%22%7D,
          }
        - { fill: { css: "input[placeholder=Search]" }, with: 'Reference: "{{ number }}"', then: Enter }
      table: { css: table.table }
      where:
        - { column: Reference, is: "{{ number }}" }
        - { column: Party, is: "{{ supplier }}" }
      expect:
        - { column: Total, is: "{{ total }}" }
        - { column: Invoice Date, is: "{{ date | date: '%m/%d/%Y' }}" }
    steps:
      - { click: { role: button, name: New } }
      - { choose: { label: "Party:" }, option: "{{ supplier }}" }
      - { fill: { label: "Reference:" }, with: "{{ number }}" }
      - { fill: { label: "Invoice Date:" }, with: "{{ date | date: '%m/%d/%Y' }}" }
      - each: lines
        steps:
          - { click: { role: button, name: New, near: Lines } }
          - { choose: { label: "Account:", within: { role: dialog } }, option: "{{ line.account }}" }
          - { fill: { label: "Quantity:", within: { role: dialog } }, with: "1" }
          - { fill: { label: "Unit Price:", within: { role: dialog } }, with: "{{ line.amount }}" }
          - { click: { role: button, name: OK } }
      - { expect: { label: "Type:" }, is: Supplier }
      - { expect: { label: "Total:" }, is: "{{ total }}" }
      - { save: { role: button, name: Save } }
  - name: Attach the PDF
    lookUp:
      steps:
        - {
            open: /#erp/model/account.invoice;domain=%5B%5B%22type%22%2C%22%3D%22%2C%22in%22%5D%5D&context=%7B%22type%22%3A%22in%22%7D,
          }
        - {
            fill: { css: "input[placeholder=Search]" },
            with: 'Reference: ="{{ number }}" Party: "{{ supplier }}"',
            then: Enter,
          }
        - { click: { role: button, name: Switch } }
        - { expect: { label: "Reference:" }, is: "{{ number }}" }
        - { expect: { label: "Party:" }, is: "{{ supplier }}" }
        - { click: { css: "button[title^=Attachment]" } }
      ready: { role: menuitem, name: Manage... }
      found: { role: menuitem, name: "{{ pdf }}" }
    steps:
      - { upload: { css: "input[type=file]" }, file: "{{ pdf }}" }
      - { expect: { css: "input[name=name]", within: { role: dialog } }, is: "{{ pdf }}" }
      - { save: { role: button, name: OK } }
  - name: Post it
    lookUp:
      steps:
        - {
            open: /#erp/model/account.invoice;domain=%5B%5B%22type%22%2C%22%3D%22%2C%22in%22%5D%5D&context=%7B%22type%22%3A%22in%22%7D,
          }
        - {
            fill: { css: "input[placeholder=Search]" },
            with: 'Reference: ="{{ number }}" Party: "{{ supplier }}"',
            then: Enter,
          }
        - { click: { role: button, name: Switch } }
        - { expect: { label: "Reference:" }, is: "{{ number }}" }
        - { expect: { label: "Party:" }, is: "{{ supplier }}" }
      found: { label: "State:", is: Posted }
      read: { invoiceNumber: { label: "Number:" } }
    steps:
      - { expect: { label: "Total:" }, is: "{{ total }}" }
      - { click: { role: button, name: Post } }
      - { save: { role: button, name: OK } }
