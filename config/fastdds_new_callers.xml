<?xml version="1.0" encoding="UTF-8"?>
<!-- For the node's process: a reply waits 5 s, not 0.1 s, for its caller to be discovered. See docs/robot.md. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="service">
    <qos>
      <reliability>
        <max_blocking_time><sec>5</sec></max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
