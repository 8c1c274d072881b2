subdir('fixed')
