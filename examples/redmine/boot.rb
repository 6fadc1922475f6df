# Loads Debian's Redmine with the current folder as its instance. The instance that Debian installs is shared, and
# an ordinary user can neither read nor write it.
require "fileutils"
require "pathname"

REDMINE = "/usr/share/redmine"
INSTANCE = Pathname.pwd

FileUtils.mkdir_p(%w[config files log tmp])
File.write("config/secret_key.txt", Random.urandom(32).unpack1("H*"))
File.write("config/database.yml", <<~YAML)
  production: { adapter: sqlite3, database: "#{INSTANCE}/redmine.sqlite", timeout: 30000, pool: 20 }
YAML

# Redmine's Gemfile has no web server, and has SQLite only for a user who can read Debian's instance.
File.write("Gemfile", <<~RUBY)
  eval_gemfile "#{REDMINE}/Gemfile"
  gem "sqlite3" unless dependencies.any? { |dependency| dependency.name == "sqlite3" }
  gem "webrick"
RUBY
ENV["RAILS_ENV"] = "production"
ENV["BUNDLE_GEMFILE"] = "#{INSTANCE}/Gemfile"

require "#{REDMINE}/lib/redmine/multi_tenancy"
def Redmine.root = INSTANCE

Dir.chdir(REDMINE)
require "#{REDMINE}/config/environment"
