/* The guest's programs are linked on the host, so yardd asks which files must travel with them. */
#pragma once

/* Prints "loader PATH" or "library PATH" for each. Gives an exit status. */
int libraries_print(void);
