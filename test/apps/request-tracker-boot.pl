# Configures Debian's Request Tracker with the current folder as its instance. The instance that Debian installs is
# shared, and an ordinary user can neither read nor write it.
use strict;
use warnings;
no warnings "once";
use lib "/usr/share/request-tracker5/lib";
use Cwd "getcwd";
use RT;

sub configure {
    my ($port) = @_;
    my $instance = getcwd;
    mkdir for qw(config mason sessions);
    open my $config, ">", "config/site.pl" or die $!;
    print $config <<~"PERL";
        Set(\$rtname, "office");
        Set(\$Organization, "example.com");
        Set(\$Timezone, "UTC");
        Set(\$WebDomain, "127.0.0.1");
        Set(\$WebPort, $port);
        Set(\$DatabaseType, "SQLite");
        Set(\$DatabaseName, "$instance/rt.sqlite");
        Set(\$LogToSyslog, undef);
        Set(\$LogToSTDERR, "warning");
        Set(\$MailCommand, sub { 1 });
        Set(\%GnuPG, Enable => 0);
        Set(\%SMIME, Enable => 0);
        # The rich editor stores HTML, which cannot be compared exactly with a row's text.
        Set(\$MessageBoxRichText, 0);
        1;
        PERL
    close $config;
    @ENV{qw(RT_SITE_CONFIG RT_SITE_CONFIG_DIR)} = ("$instance/config/site.pl", "$instance/config");
    RT->LoadConfig;
    ($RT::VarPath, $RT::MasonDataDir, $RT::MasonSessionDir) = ($instance, "$instance/mason", "$instance/sessions");
}

1;
