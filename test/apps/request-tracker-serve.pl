# Serves the Request Tracker in the current folder from one process, so that killing it leaves no child behind.
use strict;
use warnings;
use FindBin;
use HTTP::Server::PSGI;
use IO::Select;
use IO::Socket::INET;
require "$FindBin::Bin/request-tracker-boot.pl";

# A browser opens connections before it needs them. This hands one over only once it has a request, since the server
# would otherwise wait on it and answer nobody else.
package PatientListener {
    use parent -norequire, "IO::Socket::INET";
    my $sockets = IO::Select->new;

    sub accept {
        my ($listener) = @_;
        $sockets->add($listener);
        while (1) {
            for my $socket ($sockets->can_read) {
                if ($socket == $listener) {
                    $sockets->add(scalar $listener->SUPER::accept("IO::Socket::INET"));
                } else {
                    $sockets->remove($socket);
                    return $socket;
                }
            }
        }
    }
}

my $listener = PatientListener->new(LocalAddr => "127.0.0.1", Listen => SOMAXCONN) or die $!;
configure($listener->sockport);
RT->Init(Heavy => 1);
require RT::Interface::Web::Handler;
my $app = RT::Interface::Web::Handler->PSGIApp;

STDOUT->printflush("Listening on ", $listener->sockport, "\n");
HTTP::Server::PSGI->new(listen_sock => $listener)->run($app);
