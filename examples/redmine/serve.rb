# Serves the Redmine in the current folder on $PORT, or on any free port. `rails server` cannot tell which one it took.
require_relative "boot"
require "rack/handler/webrick"

Rack::Handler::WEBrick.run(
  Rails.application,
  Host: "127.0.0.1",
  Port: Integer(ENV.fetch("PORT", 0)),
  AccessLog: [],
  # WEBrick writes a response in pieces, and the last would otherwise wait 40 ms for an acknowledgement.
  AcceptCallback: ->(socket) { socket.setsockopt(:TCP, :NODELAY, true) },
) do |server|
  trap("TERM") { server.shutdown }
  puts "Listening on #{server[:Port]}"
  $stdout.flush
end
