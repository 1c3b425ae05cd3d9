/* Where the authority is, in the VM and in each container. /dev is part of no image or disk. */
#pragma once

#define TRUST_FOLDER "/dev/yard"
/* The authority alone. The VM has this file only while the project has an authority. */
#define TRUST_AUTHORITY TRUST_FOLDER "/authority.pem"
/* The usual roots and the authority. Only containers have it. */
#define TRUST_BUNDLE TRUST_FOLDER "/bundle.pem"
#define TRUST_KEYSTORE TRUST_FOLDER "/java.jks"
/* Followed by a path: the certificates of that file and the authority. */
#define TRUST_MERGED TRUST_FOLDER "/with"

#define TRUST_DEBIAN_BUNDLE "/etc/ssl/certs/ca-certificates.crt"
/* Of Debian and Alpine, of Fedora old and new, of SUSE, and of LibreSSL. */
#define TRUST_SYSTEM_BUNDLES                                                                       \
    TRUST_DEBIAN_BUNDLE, "/etc/pki/tls/certs/ca-bundle.crt",                                       \
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",             \
        "/etc/ssl/cert.pem"
