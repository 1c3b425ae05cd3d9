#pragma once

/* Takes over what an earlier yardd left, and clears away the rest. Blocks. */
void recover_all(void);
