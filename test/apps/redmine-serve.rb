# Serves the Redmine in the current folder. `rails server` cannot tell which free port it took.
require_relative "redmine-boot"
require "rack/handler/webrick"

Rack::Handler::WEBrick.run(
  Rails.application,
  Host: "127.0.0.1",
  Port: 0,
  AccessLog: [],
  # WEBrick writes a response in pieces, and the last would otherwise wait 40 ms for an acknowledgement.
  AcceptCallback: ->(socket) { socket.setsockopt(:TCP, :NODELAY, true) },
) do |server|
  puts "Listening on #{server[:Port]}"
  $stdout.flush
end
