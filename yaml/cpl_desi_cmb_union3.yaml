# CPL dark energy on DESI DR2, the compressed CMB and Cobaya's own Union3, with no Boltzmann code.
#   cobaya-install yaml/cpl_desi_cmb_union3.yaml -p cobaya_packages    # downloads Union3, once
#   cobaya-run yaml/cpl_desi_cmb_union3.yaml && gengp report chains/cpl_desi_cmb_union3
theory:
  cobaya_gengp.CPL:
    radiation: true  # adds ombh2, and derives rdrag, omch2 and thetastar

likelihood:
  cobaya_gengp.DESI:
  cobaya_gengp.CMB:
  sn.union3:

sampler:
  mcmc:
    Rminus1_stop: 0.005  # Cobaya's 0.01 can leave errors of 0.1 sigma in the means
    Rminus1_cl_stop: 0.1

output: chains/cpl_desi_cmb_union3
