AC_INIT([yard], [0.2.0])
AC_CONFIG_SRCDIR([cli/main.c])
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar])

AC_MSG_CHECKING([the operating system])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int apple = __APPLE__;]])], [SYSTEM=darwin], [SYSTEM=linux])
AC_MSG_RESULT([$SYSTEM])
AC_SUBST([SYSTEM])

AC_ARG_WITH([libvirt],
            [AS_HELP_STRING([--without-libvirt], [leave out the libvirt backend, with its agent and helpers])],
            [], [test $SYSTEM = linux && with_libvirt=yes || with_libvirt=no])
AC_SUBST([with_libvirt])

AS_IF([test $with_libvirt != no], [
    AC_CHECK_FUNC([mount_setattr], [],
                  [AC_MSG_ERROR([this system is too old: yard needs glibc 2.36, libvirt 9 and QEMU 7.2])])
])
PKG_CHECK_MODULES([COMMON], [gnutls >= 3.7 jansson >= 2.13 nettle hogweed])
PKG_CHECK_MODULES([LOOP], [libuv >= 1.40 libnghttp2 >= 1.43])
PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.4])
PKG_CHECK_MODULES([DAEMON], [yaml-0.1 libcurl >= 7.85])
AS_IF([test $SYSTEM = linux], [
    PKG_CHECK_MODULES([REVIEW], [libgit2 >= 1.5])
    PKG_CHECK_MODULES([UI], [libmicrohttpd >= 0.9.75])
])
AS_IF([test $with_libvirt != no], [
    PKG_CHECK_MODULES([LIBVIRT], [libvirt >= 9.0 libvirt-qemu libxml-2.0])
    PKG_CHECK_MODULES([AGENT], [libnftables libmnl])
    PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])
    PKG_CHECK_MODULES([EGRESS], [libcurl >= 7.85 libbrotlidec libzstd zlib])
    PKG_CHECK_MODULES([SHARE], [fuse3 >= 3.14])
    AC_CHECK_LIB([unistring], [u8_casefold], [SHARE_LIBS="$SHARE_LIBS -lunistring"],
                 [AC_MSG_ERROR([yard needs libunistring; scripts/setup installs it])])
    AC_DEFINE([WITH_LIBVIRT], [1], [the libvirt backend is built])
])

PKG_CHECK_MODULES([HTTP], [libllhttp >= 9], [AC_DEFINE([HAVE_LLHTTP], [1], [llhttp parses HTTP])], [
    AC_CHECK_LIB([http_parser], [http_parser_execute], [HTTP_LIBS=-lhttp_parser],
                 [AC_MSG_ERROR([yard needs llhttp or http-parser; scripts/setup installs one])])
])
AS_IF([test $SYSTEM = linux], [COMMON_LIBS="$COMMON_LIBS -lresolv"], [DAEMON_LIBS="$DAEMON_LIBS -liconv"])
AC_CHECK_LIB([nghttp2], [nghttp2_option_set_stream_reset_rate_limit],
             [AC_DEFINE([HAVE_RESET_RATE_LIMIT], [1], [nghttp2 limits stream resets])])
AC_CHECK_LIB([nghttp2], [nghttp2_option_set_glitch_rate_limit],
             [AC_DEFINE([HAVE_GLITCH_RATE_LIMIT], [1], [nghttp2 limits frames for closed streams])])

dnl At the top of the source, the results go into build/. Any other folder is itself the build folder.
AC_SUBST([ac_configure_args])
AS_IF([test "$srcdir" = .], [
    AC_CONFIG_HEADERS([build/config.h:config.h.in])
    AC_CONFIG_FILES([build/config.mk:config.mk.in])
], [
    AS_CASE([$PWD], [*" "*], [AC_MSG_ERROR([make cannot build in a folder whose path has a space])])
    AC_CONFIG_HEADERS([config.h:config.h.in])
    AC_CONFIG_FILES([config.mk Makefile:packaging/elsewhere.mk.in])
])
AC_OUTPUT
dnl With this file at the top, configure would refuse to run in build/, where make runs it again.
AS_IF([test "$srcdir" = .], [rm -f config.status])
