/* A line on the terminal that says how far a long list of files has come. */
#pragma once

/* Both do nothing unless standard error is a terminal and there are several files. */
void progress_show(int done, int total, const char *path);
void progress_clear(void);
