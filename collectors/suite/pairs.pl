# The hundred commonest pairs of neighbouring words in a text, with their counts.
use strict;
use warnings;

my %count;
while (my $line = <>) {
    my @words = $line =~ /[a-z]+/g;
    $count{"$words[$_ - 1] $words[$_]"}++ for 1 .. $#words;
}
my @pairs = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
print "$count{$_} $_\n" for @pairs[0 .. 99];
