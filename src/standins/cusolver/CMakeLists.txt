set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS routines.h)
heddle_stand_in(cusolver USES standins_dense cuda)
