/* Names of time zones, such as "Asia/Tokyo". The caller frees them. */
#pragma once

#define TIME_ZONE_FOLDER "/usr/share/zoneinfo"

/* The zone in a value of TZ or in the path of a zone's file, or NULL. Accepts NULL. */
char *time_zone_named_by(const char *text);
/* The zone that the system is set to, or NULL. Blocks. */
char *time_zone_of_system(void);
