# The renderer also stands at `/`, unless a later build.mk puts the inspector there.
WEB_FILES += /=clients/canvas/index.html /canvas=clients/canvas/index.html
WEB_FILES += $(foreach file,$(wildcard $(addprefix clients/canvas/*.,js css svg)),\
	$(file:clients%=%)=$(file))
