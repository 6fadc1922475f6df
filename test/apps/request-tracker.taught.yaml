signIn:
  - when: { css: "input[name=pass]" }
    steps:
      - { fill: { css: "input[name=user]" }, with: clerk }
      - { fill: { css: "input[name=pass]" }, with: "{{secret:password}}" }
      - { click: { role: button, name: Login } }
parts:
  - name: Create the ticket
    lookUp:
      steps:
        - {
            open: "/Search/Results.html?Query=Subject%20LIKE%20%27{{ ref }}%27&RowsPerPage=0&Format=id,Subject,QueueName,Status,OwnerName,Due,TimeEstimated,%27__CustomField.%7BCategory%7D__%27",
          }
      table: { css: table.ticket-list }
      none: { text: Found 0 tickets }
      where:
        - { column: Subject, match: ^(\S+), is: "{{ ref }}" }
      expect:
        - { column: Subject, is: "{{ ref }} {{ title }}" }
        - { column: Queue, is: Office }
        - { column: Category, is: "{{ category }}" }
        - { column: Owner, match: \((.*)\), is: "{{ assignee }}" }
        - { column: Due, is: "{{ due | date: '%a %b %d 00:00:00 %Y' }}" }
        - { column: Time Estimated, match: (\d+) minutes, is: "{{ minutes }}" }
      read: { ticket: { column: "#" } }
    steps:
      - { click: { role: button, name: Create new ticket } }
      - { choose: { css: "select[name=Queue]" }, option: Office }
      - { expect: { css: "#header h1" }, is: Create a new ticket in Office }
      - {
          choose: { css: "select[name=Owner]" },
          option: "{% case assignee %}{% when 'Anna Berg' %}aberg{% when 'Anna Bergmann' %}abergmann{% when 'Jürgen Müller' %}jmueller{% else %}sobrien{% endcase %} ({{ assignee }})",
        }
      - {
          choose: { css: "select[name='Object-RT::Ticket--CustomField-2-Values']" },
          option: "{{ category }}",
        }
      - { fill: { css: "input[name=Subject]" }, with: "{{ ref }} {{ title }}" }
      - { fill: { css: "textarea[name=Content]" }, with: "{{ description }}" }
      - { click: { role: link, name: Details } }
      - { fill: { css: "input[name=Due]" }, with: "{{ due | date: '%Y-%m-%d' }}" }
      - { fill: { css: "input[name=TimeEstimated]" }, with: "{{ minutes }}" }
      - { click: { role: link, name: Basics } }
      - { save: { role: button, name: Create } }
