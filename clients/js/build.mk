JS_SOURCES := clients/js/worldd.js $(wildcard clients/js/worldd/*.js)

WEB_FILES += $(foreach file,$(JS_SOURCES),$(file:clients/js%=%)=$(file))
NPM_FOLDERS += clients/js
TEST_PACKAGES += nodejs npm chromium
