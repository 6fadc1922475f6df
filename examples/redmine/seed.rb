# Makes a Redmine database in the current folder, with the project Office and five users whose password is $PASSWORD.
require_relative "boot"

ActiveRecord::Base.connection.execute("PRAGMA synchronous = OFF")
ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection.migration_context.migrate
# The migrations used the models while their tables still had other columns.
ActiveRecord::Base.descendants.each(&:reset_column_information)

Redmine::DefaultData::Loader.load("en")
Setting.login_required = "1"
Setting.gravatar_enabled = "0"
# A due date must not be before the start date, which would otherwise be today.
Setting.default_issue_start_date_to_creation_date = "0"
Setting.notified_events = []

project = Project.create!(name: "Office", identifier: "office", is_public: false)
manager = Role.find_by!(name: "Manager")

# One name begins with another, so a choice by prefix would take the wrong person.
{
  "clerk" => %w[Casey Clerk],
  "aberg" => %w[Anna Berg],
  "abergmann" => %w[Anna Bergmann],
  "jmueller" => %w[Jürgen Müller],
  "sobrien" => %w[Siobhan O'Brien],
}.each do |login, (firstname, lastname)|
  user = User.new(firstname:, lastname:, mail: "#{login}@example.com", language: "en")
  user.login = login
  user.password = ENV.fetch("PASSWORD")
  user.save!
  Member.create!(project:, principal: user, roles: [manager])
end
