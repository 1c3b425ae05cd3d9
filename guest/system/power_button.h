#pragma once

/* From now on the power button stops the containers, settles the data disk and powers off. */
void power_button_start(void);
