# shellcheck shell=bash
# The Cyrus server, which shares calendars and mails invitations, with a certificate from an authority of our own.
# Its packages are only unpacked, since installing them would start a mail server.
if [ ! -f "$TOOLS/cyrus/complete" ]; then
    as_root=(env)
    [ "$(id -u)" = 0 ] || as_root=(sudo env)
    "${as_root[@]}" apt-get update -qq
    rm -rf "$TOOLS/cyrus" && mkdir -p "$TOOLS/cyrus"
    (cd "$TOOLS/cyrus" && apt-get download -qq cyrus-common cyrus-caldav cyrus-imapd sasl2-bin libsasl2-2 \
        libsasl2-modules libsasl2-modules-db libical3 libpcre3 libwrap0 libxapian30 libzephyr4 libshp2)
    touch "$TOOLS/cyrus/complete"
fi
# Cyrus refuses to run as root, and the account that it then gets may not be able to enter $TOOLS.
CYRUS_ROOT=$(mktemp -d)
export CYRUS_ROOT
trap 'rm -rf "$CYRUS_ROOT"' EXIT
for package in "$TOOLS"/cyrus/*.deb; do
    dpkg -x "$package" "$CYRUS_ROOT"
done
(
    cd "$CYRUS_ROOT" || exit
    new=(openssl req -x509 -newkey rsa:2048 -nodes -days 2)
    "${new[@]}" -subj '/CN=Test authority' -keyout authority.key -out authority.pem 2>/dev/null
    "${new[@]}" -subj /CN=127.0.0.1 -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null
    chmod a+rx . && chmod a+r server.key
)
