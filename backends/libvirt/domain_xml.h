/* Pure renderers of libvirt's XML. The caller frees the results. */
#pragma once

#include "backends/backend.h"

char *domain_xml(const struct backend_spec *spec, const char *name, const char *emulator);
/* The virtiofs device, for a file server that already listens on `socket`. */
char *domain_xml_shares(const char *socket);
/* A disk-only snapshot, by which the data disk goes on in an overlay that already exists. */
char *domain_xml_overlay(const char *overlay);
