signIn:
  - when: { css: "#login-form" }
    steps:
      - { fill: { label: Login }, with: clerk }
      - { fill: { css: "#password" }, with: "{{secret:password}}" }
      - { click: { role: button, name: Login } }
parts:
  - name: Create the issue
    lookUp:
      steps:
        - {
            open: "/projects/office/issues?set_filter=1&f[]=status_id&op[status_id]=*&f[]=subject&op[subject]=~&v[subject][]={{ ref | url_encode }}&c[]=tracker&c[]=subject&c[]=assigned_to&c[]=priority&c[]=due_date&per_page=100",
          }
      table: { css: table.list.issues }
      none: { text: No data to display }
      next: { css: .pagination li.next a }
      where:
        - { column: Subject, match: ^(\S+), is: "{{ ref }}" }
      expect:
        - { column: Subject, is: "{{ ref }} {{ title }}" }
        - { column: Tracker, is: "{{ tracker }}" }
        - { column: Assignee, is: "{{ assignee }}" }
        - { column: Priority, is: "{{ priority }}" }
        - { column: Due date, is: "{{ due | date: '%m/%d/%Y' }}" }
      read: { issue: { column: "#" } }
    steps:
      - { open: /projects/office/issues/new }
      - { choose: { label: Tracker * }, option: "{{ tracker }}" }
      - { fill: { label: Subject * }, with: "{{ ref }} {{ title }}" }
      - { fill: { label: Description }, with: "{{ description }}" }
      - { choose: { label: Priority * }, option: "{{ priority }}" }
      - { choose: { label: Assignee }, option: "{{ assignee }}" }
      - { fill: { label: Due date }, with: "{{ due }}" }
      - { save: { role: button, name: Create } }
