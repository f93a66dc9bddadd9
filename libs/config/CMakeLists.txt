oncelog_library(oncelog_event oncelog_condition yaml-cpp::yaml-cpp utf8_range::utf8_validity OpenSSL::SSL)
