# Makes the database of request-tracker.ts in the current folder.
use strict;
use warnings;
no warnings "once";
use utf8;
use FindBin;
require "$FindBin::Bin/request-tracker-boot.pl";

configure(80);
RT::InitClasses();
require RT::Handle;

sub must {
    my ($done, $why) = @_;
    die $why unless $done;
}

RT::ConnectToDatabase();
must(RT::Handle->InsertSchema(RT->DatabaseHandle->dbh));
must(RT::Handle->InsertInitialData);
RT::Init();
RT->DatabaseHandle->dbh->do("PRAGMA synchronous = OFF");
must(RT->DatabaseHandle->InsertData("$RT::EtcPath/initialdata", $ENV{PASSWORD}, disconnect_after => 0));

my $system = RT->SystemUser;
my $queue = RT::Queue->new($system);
must($queue->Create(Name => "Office"));

my $staff = RT::Group->new($system);
must($staff->LoadSystemInternalGroup("Privileged"));
must($staff->PrincipalObj->GrantRight(Right => $_, Object => RT->System)) for qw(
    SeeQueue ShowTicket CreateTicket ModifyTicket OwnTicket ReplyToTicket SeeCustomField ModifyCustomField
);

# One name begins with another, here and in the categories, so that a choice by prefix takes the wrong one.
for (
    [clerk => "Casey Clerk"],
    [aberg => "Anna Berg"],
    [abergmann => "Anna Bergmann"],
    [jmueller => "Jürgen Müller"],
    [sobrien => "Siobhan O'Brien"],
) {
    my ($login, $name) = @$_;
    my %user = (Name => $login, RealName => $name, EmailAddress => "$login\@example.com", Lang => "en");
    must(RT::User->new($system)->Create(%user, Password => $ENV{PASSWORD}, Privileged => 1));
}

my $category = RT::CustomField->new($system);
my %field = (Name => "Category", Type => "Select", MaxValues => 1, RenderType => "Dropdown");
must($category->Create(%field, LookupType => RT::Ticket->CustomFieldLookupType));
must($category->AddToObject($queue));
must($category->AddValue(Name => $_)) for "Facilities", "IT", "IT Security", "Legal & Contracts", "Büromaterial";
