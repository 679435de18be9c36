heddle_stand_in(cublasLt USES standins_dense cuda)
