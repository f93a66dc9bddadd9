oncelog_assets(browser_sdk BrowserSdk .)
