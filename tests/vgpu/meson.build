if not have_vgpu
    subdir_done()
endif

if 'adreno' in vgpu_families
    adreno_core = declare_dependency(sources: 'core.c', dependencies: vgpu)
endif
