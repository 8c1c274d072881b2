# Only their headers: libudev is loaded when a GPU is looked for, and the ioctls need no library.
foreach name : ['libdrm', 'libudev']
    driver_dependencies += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach
driver_dependencies += dependency('dl')

driver_sources += files('builtin.c', 'capture.c', 'capture_file.c',
                        'clear.c', 'code.c', 'device.c', 'discovery.c', 'draw.c', 'memory.c',
                        'queue.c', 'resource.c', 'timeline.c', 'transfer.c', 'vertices.c')

# A family adds its name here, and defines NAME_family.
drm_families = []
if not get_option('msm').disabled()
    subdir('msm')
endif
if not get_option('lima').disabled()
    subdir('lima')
endif
if not get_option('nouveau').disabled()
    subdir('nouveau')
endif

drm_family_list = ''
foreach family : drm_families
    drm_family_list += 'X(@0@) '.format(family)
endforeach
configure_file(output: 'families.h', configuration: {'DRM_FAMILIES': drm_family_list})
