on wakeapp(maxWait)
	with timeout of maxWait seconds
		tell application id "com.apple.MobileSMS" to return count of accounts
	end timeout
end wakeapp

-- Returns false, having sent nothing, if no iMessage account is signed in.
on sendtext(maxWait, theHandle, theBody)
	with timeout of maxWait seconds
		tell application id "com.apple.MobileSMS"
			set usableAccounts to every account whose service type is iMessage and enabled is true
			if usableAccounts is {} then return false
			set theAccount to item 1 of usableAccounts
			send theBody to participant theHandle of theAccount
		end tell
	end timeout
	return true
end sendtext
