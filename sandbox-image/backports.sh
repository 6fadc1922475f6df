#!/bin/sh
# Installs LibreOffice from the distribution's backports, since Debian 12's own cannot calculate XLOOKUP.
# Where the backports do not offer it, nothing is changed. Run it as root. The images and `deskhand setup` do.
set -u
. /etc/os-release
suite="${VERSION_CODENAME:-}-backports"
sources="${APT_SOURCES:-/etc/apt/sources.list.d}/deskhand-backports.sources"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
export DEBIAN_FRONTEND=noninteractive

# The addresses from which apt has a list of this suite's packages.
mirrors_of() { apt-get indextargets --format '$(REPO_URI)' "Release: $1" "Identifier: Packages"; }
is_offered() { apt-cache madison libreoffice-calc | grep --quiet --fixed-strings " $suite/"; }

apt-get update --quiet
mirror=$(mirrors_of "${VERSION_CODENAME:-}" | head -n 1)
if [ "$ID" = debian ] && [ -n "$mirror" ] && [ -z "$(mirrors_of "$suite")" ]; then
  # The source stays, so that security updates arrive. apt takes no other package from it unless it is asked to.
  printf 'Types: deb\nURIs: %s\nSuites: %s\nComponents: main\nSigned-By: %s\n' "$mirror" "$suite" "$keyring" >"$sources"
  apt-get update --quiet
  is_offered || rm -f "$sources"
fi

if ! is_offered; then
  echo "$suite offers no LibreOffice, so the release's own is used."
  exit 0
fi
# An unattended upgrade may hold apt's lock for minutes after a boot.
apt-get install --yes --quiet --no-install-recommends --no-remove --option DPkg::Lock::Timeout=600 \
  --target-release "$suite" libreoffice-calc libreoffice-gtk3 libreoffice-writer ||
  echo "LibreOffice could not be installed from $suite, so the release's own is used."
